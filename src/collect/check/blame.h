// Decides whether an access was a fault, and which allocation it was meant for. A kernel runs long
// after its launch, so this looks at the allocations as they were then.
#pragma once

#include <optional>

#include "collect/check/registry.h"

namespace igt::mem {

struct Access {
  uint64_t address = 0, bytes = 0;
  Tick tick = kNow;
  std::vector<uint64_t> arguments;  // those of the kernel that may be pointers
  bool whole_pools = false;         // as in the coarse table
};

struct Blame {
  bool is_valid = false;
  // It is in or right beside an allocation, or in a pool. Otherwise it may be valid memory that
  // igt was never told of.
  bool is_certain = false;
  AllocationFacts allocation;  // or none
};

// Both take time in proportion to all that the registry remembers.
Blame blame(const Registry& registry, const Access& access, uint64_t red_zone_bytes);

// What a pointer was into at that tick, or right after: something live, or else the last freed.
std::optional<Allocation> target_of(const Registry& registry, uint64_t pointer, Tick tick);

// The allocation that one of those pointers was meant for, where they point at only one.
AllocationFacts allocation_meant(const Registry& registry, const std::vector<uint64_t>& suspects,
                                 Tick tick);

}  // namespace igt::mem
