#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "collect/check/allocation.h"

namespace igt::mem {

// CUDA's allocations that have a handle and no address.
struct Handles {
  struct Physical {
    Allocation allocation;
    int holders = 1;  // handles and mappings
    int handles = 1;
  };

  std::mutex mutex;
  std::unordered_map<const void*, Allocation>
      arrays;  // those destroyed stay until the handle returns
  std::unordered_map<uint64_t, std::shared_ptr<Physical>> physical;
  std::map<uint64_t, std::shared_ptr<Physical>> mapped;  // by address
};

}  // namespace igt::mem
