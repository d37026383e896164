#include "gpu/device/occupancy.h"

#include <algorithm>

namespace igt {
namespace {

constexpr uint64_t kWarpThreads = 32;
constexpr uint64_t kRegisterFiles = 4;  // a warp's registers all come from one
constexpr uint64_t kRegisterUnit = 256;
constexpr uint64_t kLargestBlock = 1 << 20;

uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

}  // namespace

std::optional<Occupancy> occupancy_of(const DeviceLimits& device, const BlockNeeds& block) {
  if (device.warps == 0 || block.threads == 0 || block.threads > kLargestBlock) return std::nullopt;
  const uint64_t warps = round_up(block.threads, kWarpThreads) / kWarpThreads;
  const uint64_t registers = round_up(block.registers * kWarpThreads, kRegisterUnit);
  // The chips that reserve shared memory, from Ampere on, also hand it out in smaller pieces.
  const uint64_t shared_bytes = round_up(block.shared_bytes + device.reserved_shared_bytes,
                                         device.reserved_shared_bytes > 0 ? 128 : 256);
  Occupancy result;
  result.by_warps = static_cast<uint32_t>(device.warps / warps);
  result.by_blocks = result.by_registers = result.by_shared_memory = device.blocks;
  if (registers > 0) {
    result.by_registers = static_cast<uint32_t>(device.registers / kRegisterFiles / registers *
                                                kRegisterFiles / warps);
  }
  if (shared_bytes > 0) {
    result.by_shared_memory = static_cast<uint32_t>(device.shared_bytes / shared_bytes);
  }
  result.blocks =
      std::min({result.by_warps, result.by_blocks, result.by_registers, result.by_shared_memory});
  if (result.blocks == 0) return std::nullopt;
  result.percent = 100.0 * static_cast<double>(result.blocks * warps) / device.warps;
  result.limit = result.blocks == result.by_warps       ? Occupancy::Limit::kWarps
                 : result.blocks == result.by_blocks    ? Occupancy::Limit::kBlocks
                 : result.blocks == result.by_registers ? Occupancy::Limit::kRegisters
                                                        : Occupancy::Limit::kSharedMemory;
  return result;
}

}  // namespace igt
