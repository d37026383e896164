// How many of a kernel's blocks fit on one multiprocessor at a time.
#pragma once

#include <cstdint>
#include <optional>

namespace igt {

constexpr uint32_t kWarpThreads = 32;

// As the driver states them. All zero where they are not known.
struct DeviceLimits {
  uint32_t multiprocessors = 0;
  uint32_t warps = 0, blocks = 0, registers = 0, shared_bytes = 0;  // of each multiprocessor
  uint32_t reserved_shared_bytes = 0;                               // taken with each block
};

// What the driver does not state. A limit of 0 is none.
struct AllocationRules {
  uint32_t register_files = 4;  // a warp's registers all come from one
  uint32_t block_registers = 0;
  uint32_t barriers = 0, virtual_resources = 0;  // of each multiprocessor
};

struct BlockNeeds {
  uint64_t threads = 0;
  uint32_t registers = 0;  // of each thread
  uint64_t shared_bytes = 0;
  uint32_t barriers = 0, virtual_resources = 0;
};

struct Occupancy {
  enum class Limit { kWarps, kBlocks, kRegisters, kSharedMemory, kBarriers, kVirtualResources };

  uint32_t blocks = 0, warps = 0;
  double percent = 0;  // of the warps that a multiprocessor can hold
  Limit limit = Limit::kWarps;
  uint32_t by_warps = 0, by_blocks = 0, by_registers = 0, by_shared_memory = 0;
};

// As JSON has it.
const char* name_of(Occupancy::Limit limit);

// Nothing where the limits or the block's size are not known, or the block does not fit.
std::optional<Occupancy> occupancy_of(const DeviceLimits& device, const BlockNeeds& block,
                                      const AllocationRules& rules = {});

}  // namespace igt
