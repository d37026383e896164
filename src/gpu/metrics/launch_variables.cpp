#include "gpu/metrics/launch_variables.h"

#include <algorithm>
#include <cmath>

namespace igt {

// In the order of fill_launch_variables.
const std::array<LaunchVariable, kLaunchVariables> kLaunchVariableList{{
    {"ns", "ns"},
    {"launches", ""},
    {"launch__grid_dim_x", "blocks"},
    {"launch__grid_dim_y", "blocks"},
    {"launch__grid_dim_z", "blocks"},
    {"launch__block_dim_x", "threads"},
    {"launch__block_dim_y", "threads"},
    {"launch__block_dim_z", "threads"},
    {"launch__grid_size", "blocks"},
    {"launch__block_size", "threads"},
    {"launch__thread_count", "threads"},
    {"launch__registers_per_thread", "registers"},
    {"launch__shared_mem_per_block_static", "bytes"},
    {"launch__shared_mem_per_block_dynamic", "bytes"},
    {"launch__shared_mem_per_block_driver", "bytes"},
    {"launch__sm_count", ""},
    {"device__attribute_multiprocessor_count", ""},
    {"launch__waves_per_multiprocessor", ""},
    {"launch__occupancy_limit_warps", "blocks"},
    {"launch__occupancy_limit_blocks", "blocks"},
    {"launch__occupancy_limit_registers", "blocks"},
    {"launch__occupancy_limit_shared_mem", "blocks"},
    {"sm__maximum_warps_per_active_cycle_pct", "%"},
}};

std::optional<size_t> launch_variable(std::string_view name) {
  for (size_t i = 0; i < kLaunchVariables; ++i) {
    if (kLaunchVariableList[i].name == name) return i;
  }
  return std::nullopt;
}

uint64_t LaunchFacts::threads_in_block() const {
  const bool fits = *std::max_element(block.begin(), block.end()) < (1 << 20);
  return fits ? block[0] * block[1] * block[2] : 0;
}

BlockNeeds LaunchFacts::needs() const {
  return {threads_in_block(), registers, uint64_t{static_shared_bytes} + dynamic_shared_bytes};
}

void fill_launch_variables(const LaunchFacts& launch, const DeviceLimits& device, double ns,
                           double launches, double* values) {
  const auto put = [&](auto... each) { ((*values++ = static_cast<double>(each)), ...); };
  const auto& [x, y, z] = launch.grid;
  const double blocks = static_cast<double>(x) * static_cast<double>(y) * static_cast<double>(z);
  const auto threads = static_cast<double>(launch.threads_in_block());
  put(ns, launches, x, y, z, launch.block[0], launch.block[1], launch.block[2], blocks, threads,
      blocks * threads, launch.registers, launch.static_shared_bytes, launch.dynamic_shared_bytes);
  if (const auto fit = occupancy_of(device, launch.needs()); fit && device.multiprocessors > 0) {
    put(device.reserved_shared_bytes, device.multiprocessors, device.multiprocessors,
        blocks / fit->blocks / device.multiprocessors, fit->by_warps, fit->by_blocks,
        fit->by_registers, fit->by_shared_memory, fit->percent);
  } else {
    put(NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN);
  }
}

}  // namespace igt
