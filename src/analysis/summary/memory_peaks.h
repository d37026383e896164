#pragma once

#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "format/rows.h"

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

  // Is told what a device holds after each change. result() tells it of the last ones.
  std::function<void(uint32_t device, int64_t time_ns, int64_t held_bytes)> on_change;

 private:
  struct Block {
    int64_t bytes;
    uint32_t device, context;
  };
  using Blocks = std::map<std::pair<uint32_t, uint64_t>, Block>;  // by process and address

  void apply_oldest(size_t count);
  void apply(MemoryEvent event);
  uint64_t address_of(const MemoryEvent& event);
  bool is_mapping(const MemoryEvent& event) const;
  void change(uint32_t device, int64_t bytes);
  void release(Blocks::iterator block);
  void release_contexts(uint32_t process, uint32_t first, uint32_t last);

  size_t capacity_;
  std::vector<MemoryEvent> waiting_;
  int64_t applied_until_ns_ = 0;
  Blocks live_;
  std::set<std::tuple<uint32_t, uint32_t, uint64_t>> by_context_;  // process, context, address
  std::map<std::pair<uint32_t, int64_t>, int64_t> unbound_;  // of no context, by process and size
  // The numbers of graphs' chunks, by process, device and size.
  std::map<std::tuple<uint32_t, uint32_t, int64_t>, std::vector<uint64_t>> chunks_;
  uint64_t chunks_made_ = 0;
  Result result_;
};

}  // namespace igt
