#include "gpu/device/tuning.h"

#include <algorithm>

namespace igt {
namespace {

constexpr uint32_t kMostRegisters = 255;

// The largest value up to `high` of which `holds` is true. It is of 0, and of all below that value.
template <class Holds>
uint64_t largest_where(uint64_t high, Holds holds) {
  uint64_t low = 0;
  while (low < high) {
    const uint64_t middle = high - (high - low) / 2;
    if (holds(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

}  // namespace

std::optional<Occupancy> occupancy_on(const Architecture& device, const BlockNeeds& block) {
  if (block.threads > kMostBlockThreads || block.registers > kMostRegisters ||
      block.shared_bytes > device.block_shared_bytes) {
    return std::nullopt;
  }
  return occupancy_of(device.limits, block, device.rules);
}

uint32_t largest_block(const Architecture& device, uint32_t registers) {
  return kWarpThreads *
         static_cast<uint32_t>(largest_where(kMostBlockThreads / kWarpThreads, [&](uint64_t warps) {
           return occupancy_on(device, {warps * kWarpThreads, registers, 0}).has_value();
         }));
}

uint32_t most_registers(const Architecture& device, uint64_t threads) {
  return static_cast<uint32_t>(largest_where(kMostRegisters, [&](uint64_t registers) {
    return occupancy_on(device, {threads, static_cast<uint32_t>(registers), 0}).has_value();
  }));
}

uint32_t best_block(const Architecture& device, const BlockNeeds& block) {
  BlockNeeds tried = block;
  uint64_t best = 0, most_threads = 0;
  for (tried.threads = std::min<uint64_t>(block.threads, kMostBlockThreads); tried.threads > 0;
       tried.threads = (tried.threads - 1) / kWarpThreads * kWarpThreads) {
    const auto occupancy = occupancy_on(device, tried);
    if (!occupancy || occupancy->blocks * tried.threads <= most_threads) continue;
    most_threads = occupancy->blocks * tried.threads;
    best = tried.threads;
    if (most_threads == uint64_t{device.limits.warps} * kWarpThreads) break;
  }
  return static_cast<uint32_t>(best);
}

std::optional<NextStep> next_step(const Architecture& device, const BlockNeeds& block,
                                  bool any_block) {
  const auto percent_with = [&](uint64_t registers, uint64_t shared_bytes) {
    BlockNeeds tried = block;
    tried.registers = static_cast<uint32_t>(registers);
    tried.shared_bytes = shared_bytes;
    if (any_block) tried.threads = best_block(device, tried);
    const auto occupancy = occupancy_on(device, tried);
    return occupancy ? occupancy->percent : 0;
  };
  const double now = percent_with(block.registers, block.shared_bytes);
  if (now == 0 || percent_with(0, 0) <= now) return std::nullopt;
  const auto gains = [&](uint64_t r, uint64_t s) { return percent_with(r, s) > now; };

  const bool registers_suffice = gains(0, block.shared_bytes);
  const uint64_t registers = largest_where(block.registers, [&](uint64_t each) {
    return gains(each, registers_suffice ? block.shared_bytes : 0);
  });
  const uint64_t shared_bytes =
      registers_suffice ? block.shared_bytes
                        : largest_where(block.shared_bytes,
                                        [&](uint64_t each) { return gains(registers, each); });
  NextStep step{block.registers - static_cast<uint32_t>(registers),
                block.shared_bytes - shared_bytes,
                percent_with(registers, shared_bytes),
                {}};
  if (!any_block) return step;
  BlockNeeds after = block;
  after.registers -= step.registers;
  after.shared_bytes = shared_bytes;
  const uint32_t best = best_block(device, after);
  after.threads = best_block(device, block);
  if (occupancy_on(device, after).value_or(Occupancy{}).percent < step.percent)
    step.other_block = best;
  return step;
}

}  // namespace igt
