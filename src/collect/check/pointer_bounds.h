// The bounds that a kernel is given for a pointer among its arguments.
#pragma once

#include "collect/check/registry.h"

namespace igt::mem {

struct PointerBounds {
  uint64_t low = 0, high = 0;
  // The allocation, unless its graph may go on using it after it is freed.
  uint64_t address = 0;
  bool is_block = false;
  bool is_interior = false;  // the pointer is not its start
};

struct PoolRules {
  bool whole_pools = false;       // as in Launch
  bool knows_graphs_own = false;  // the registry follows what graphs' nodes allocate
};

// Of the live allocation that it points into, or right after. Those with nothing between them count
// as one where a pointer may pass from one to the next, or could be meant for either.
std::optional<PointerBounds> bounds_of(Registry& registry, uint64_t pointer, PoolRules rules);

bool is_still_there(Registry& registry, const PointerBounds& bounds);

}  // namespace igt::mem
