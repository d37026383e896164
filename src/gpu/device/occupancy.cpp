#include "gpu/device/occupancy.h"

#include <algorithm>
#include <array>

#include "base/numbers.h"

namespace igt {
namespace {

constexpr uint64_t kRegisterUnit = 256;
constexpr uint64_t kLargestBlock = 1 << 20;

}  // namespace

const char* name_of(Occupancy::Limit limit) {
  constexpr std::array kNames{"warps",         "blocks",   "registers",
                              "shared_memory", "barriers", "tensor_memory"};
  return kNames.at(static_cast<size_t>(limit));
}

std::optional<Occupancy> occupancy_of(const DeviceLimits& device, const BlockNeeds& block,
                                      const AllocationRules& rules) {
  if (device.warps == 0 || block.threads == 0 || block.threads > kLargestBlock) return std::nullopt;
  const uint64_t warps = round_up(block.threads, kWarpThreads) / kWarpThreads;
  const uint64_t registers = round_up(block.registers * kWarpThreads, kRegisterUnit);
  // A launch is checked as if its warps came in fours, also where there are two register files.
  if (rules.block_registers > 0 && registers * round_up(warps, 4) > rules.block_registers) {
    return std::nullopt;
  }
  // The chips that reserve shared memory, from Ampere on, also hand it out in smaller pieces.
  const uint64_t shared_bytes = round_up(block.shared_bytes + device.reserved_shared_bytes,
                                         device.reserved_shared_bytes > 0 ? 128 : 256);
  Occupancy result;
  result.by_warps = static_cast<uint32_t>(device.warps / warps);
  result.by_blocks = result.by_registers = result.by_shared_memory = device.blocks;
  if (registers > 0) {
    result.by_registers = static_cast<uint32_t>(device.registers / rules.register_files /
                                                registers * rules.register_files / warps);
  }
  if (shared_bytes > 0) {
    result.by_shared_memory = static_cast<uint32_t>(device.shared_bytes / shared_bytes);
  }
  const auto by = [&](uint32_t have, uint32_t need) {
    return have > 0 && need > 0 ? have / need : device.blocks;
  };
  // In the order of Limit.
  const std::array allowed{result.by_warps,
                           result.by_blocks,
                           result.by_registers,
                           result.by_shared_memory,
                           by(rules.barriers, block.barriers),
                           by(rules.virtual_resources, block.virtual_resources)};
  const auto* least = std::min_element(allowed.begin(), allowed.end());
  if (*least == 0) return std::nullopt;
  result.blocks = *least;
  result.warps = static_cast<uint32_t>(result.blocks * warps);
  result.percent = 100.0 * result.warps / device.warps;
  result.limit = static_cast<Occupancy::Limit>(least - allowed.begin());
  return result;
}

}  // namespace igt
