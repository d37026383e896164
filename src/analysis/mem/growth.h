#pragma once

#include "analysis/mem/ledger.h"

namespace igt {

// Finds the places that hold more each time that the program's loop comes by. A place that holds
// much within a step, as a model's activations do, lets go of it again, so it is the least that a
// place holds that is watched.
class GrowthWatch {
 public:
  struct Growth {
    ProcessId process;
    uint32_t site;
    Memory memory;
    int64_t allocations, bytes_per_allocation, held_bytes;
  };

  // After the ledger has had that allocation.
  void add(const MemoryEvent& allocation, const MemoryLedger& ledger);

  // Those that hold the most come first.
  std::vector<Growth> result() const;

 private:
  struct Site {
    int64_t allocations = 0, held_bytes = 0;
    int64_t first = 0, last = 0;  // among the allocations of its process
    // The least that it held in each of its last three spans. Each span is twice the one before.
    std::array<int64_t, 3> least_bytes{};
    int64_t span_start = 0;
  };

  std::map<std::tuple<ProcessId, uint32_t, Memory>, Site> sites_;
  std::map<ProcessId, int64_t> allocations_;
};

}  // namespace igt
