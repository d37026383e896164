#pragma once

#include <mutex>
#include <unordered_map>
#include "collect/check/checker.h"
#include "collect/cuda/physical_memory.h"

namespace igt::mem {

// CUDA's allocations that have a handle and no address.
struct Handles {
  explicit Handles(Checker& checker)
      : physical([&checker](const Allocation& block) { checker.announce_release(block); }) {}

  std::mutex mutex;
  // Those that were destroyed stay until the handle returns.
  std::unordered_map<const void*, Allocation> arrays;
  PhysicalMemory<Allocation> physical;
};

}  // namespace igt::mem
