#pragma once

#include "analysis/mem/ledger.h"

namespace igt {

// The most device memory held at once, by device and over all processes, from events that arrive
// roughly in order. It says so where one came too late to be put in its place.
class MemoryPeaks {
 public:
  struct Usage {
    int64_t allocations = 0;
    int64_t held_bytes = 0;
    int64_t peak_bytes = 0;
  };
  struct Result {
    std::map<uint32_t, Usage> devices;
    bool exact = true;
  };

  explicit MemoryPeaks(size_t capacity = 1 << 16) : capacity_(capacity) {}

  void add(const MemoryEvent& event);
  Result result() const;

  // As the ledger's. result() tells it of the last changes.
  void watch(decltype(MemoryLedger::on_change) on_change) {
    ledger_.on_change = std::move(on_change);
  }

 private:
  void apply_oldest(size_t count);

  size_t capacity_;
  std::vector<MemoryEvent> waiting_;
  int64_t applied_until_ns_ = 0;
  bool was_in_order_ = true;
  MemoryLedger ledger_{MemoryLedger::Sums::kByDevice, 1 << 20};
};

}  // namespace igt
