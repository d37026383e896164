// A kernel's occupancy on an architecture, and what would raise it.
#pragma once

#include "gpu/device/architecture.h"

namespace igt {

// Nothing where such a block cannot be launched, even with the opt-in to more shared memory.
std::optional<Occupancy> occupancy_on(const Architecture& device, const BlockNeeds& block);

// The most threads in a block whose registers fit.
uint32_t largest_block(const Architecture& device, uint32_t registers);

// The most registers that each thread of such a block can have.
uint32_t most_registers(const Architecture& device, uint64_t threads);

// The size, up to `block.threads`, that puts the most threads on a multiprocessor; of equals, the
// largest. 0 where none fits.
uint32_t best_block(const Architecture& device, const BlockNeeds& block);

// What to save for more warps: registers where that is enough, else shared memory, else both.
struct NextStep {
  uint32_t registers = 0;
  uint64_t shared_bytes = 0;
  double percent = 0;
  std::optional<uint32_t> other_block;  // its threads, where the gain takes another size
};

// With `any_block`, the block may be of any size up to `block.threads`, before and after.
std::optional<NextStep> next_step(const Architecture& device, const BlockNeeds& block,
                                  bool any_block);

}  // namespace igt
