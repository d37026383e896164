#include "analysis/kern/fit.h"

#include "base/units.h"

namespace igt {

uint64_t dynamic_shared_of(const Kernel& kernel, const Launch& launch) {
  return launch.dynamic_shared_bytes.value_or(kernel.launch_shared_bytes.value_or(0));
}

std::string saving_text(const NextStep& step) {
  const std::string registers = count_of(step.registers, "register");
  const std::string bytes = count_of(static_cast<int64_t>(step.shared_bytes), "shared byte");
  const std::string saving = step.shared_bytes == 0 ? registers
                             : step.registers == 0  ? bytes
                                                    : registers + " and " + bytes;
  return step.other_block ? saving + ", at block " + std::to_string(*step.other_block) : saving;
}

Fit Fitter::fit(const Kernel& kernel, const Target& device, const Launch& launch) {
  const std::optional<uint64_t> declared =
      kernel.required_block ? volume_of(*kernel.required_block) : kernel.bound_threads;
  const auto bound = static_cast<uint32_t>(
      std::min<uint64_t>(declared.value_or(kMostBlockThreads), kMostBlockThreads));
  const Architecture* architecture = find_architecture(device.sm);
  if (architecture == nullptr || !kernel.registers || kernel.lacks_callees) {
    Fit fit;
    if (declared) fit.max_threads = bound;
    return fit;
  }
  const std::optional<Dims> block = launch.block ? launch.block : kernel.required_block;
  const BlockNeeds needs{block ? volume_of(*block) : 0, *kernel.registers,
                         kernel.shared_bytes.value_or(0) + dynamic_shared_of(kernel, launch),
                         kernel.barriers.value_or(0), kernel.virtual_resources};
  const uint64_t kinds = (block ? 1 : 0) + (kernel.required_block ? 2 : 0) + uint64_t{4} * bound;
  const auto [entry, is_new] =
      known_.try_emplace({device.sm, kinds, needs.threads, needs.registers, needs.shared_bytes,
                          needs.barriers, needs.virtual_resources});
  Fit& fit = entry->second;
  if (!is_new) return fit;

  BlockNeeds largest = needs;
  largest.threads = bound;
  fit.max_threads = std::min(bound, largest_block(*architecture, needs.registers));
  const uint32_t best = kernel.required_block ? bound : best_block(*architecture, largest);
  if (best > 0) fit.best_block_threads = best;
  BlockNeeds used = needs;
  if (!block) used.threads = best;
  if (used.threads <= bound) fit.occupancy = occupancy_on(*architecture, used);
  if (fit.occupancy) {
    fit.block_threads = static_cast<uint32_t>(used.threads);
    fit.next = next_step(*architecture, block ? used : largest, !block);
    used.threads = best;
    fit.best_block_gains =
        occupancy_on(*architecture, used).value_or(Occupancy{}).warps > fit.occupancy->warps;
  }
  return fit;
}

}  // namespace igt
