#include "collect/check/cuda/free_races.h"

#include "collect/check/blame.h"

namespace igt::mem {
namespace {

// 0 where it has none.
uint64_t pointer_into(const Allocation& allocation, const Launch& launch) {
  const auto found = std::find_if(launch.pointers.begin(), launch.pointers.end(),
                                  [&](uint64_t pointer) { return allocation.holds(pointer, 1); });
  return found != launch.pointers.end() ? *found : 0;
}

}  // namespace

void FreeRaces::report(const Launch& launch, const Allocation& within) {
  const uint64_t pointer = pointer_into(within, launch);
  const auto target = target_of(*checker_.registry(), pointer, launch.made_at);
  // One that was gone at the launch is the check's to judge, by whether the kernel touches it.
  if (target && target->is_live_at(launch.made_at) && target->died != 0 &&
      target->holds(pointer, 1)) {
    report_use_after_free(checker_, launch, pointer, target->facts_at(kNow));
  }
}

FreeRaces::Suspects FreeRaces::users_of(uint64_t address, std::optional<CUstream> stream) {
  Suspects suspects;
  {
    const auto registry = checker_.registry();
    const Allocation* found = registry->at(address);
    // The free of any other memory waits for the device.
    if (found == nullptr || found->died != 0 ||
        (!stream && found->memory != Memory::kPooled && !found->is_graphs_own)) {
      return suspects;
    }
    suspects.allocation = *found;
  }
  suspects.launches = progress_.unfinished_beside(
      stream.value_or(nullptr),
      [&](const Launch& each) { return pointer_into(suspects.allocation, each) != 0; });
  return suspects;
}

void FreeRaces::after_free(const Suspects& suspects, std::optional<CUstream> stream) {
  for (const Progress::Pending& each : suspects.launches) {
    const auto on_late = [this, launch = each.launch, freed = suspects.allocation] {
      report(launch, freed);
    };
    stream ? progress_.look_from(*stream, each, on_late) : on_late();
  }
}

void FreeRaces::before_launch(const Launch& launch, CUstream stream) {
  if (!progress_.has_several_streams()) return;
  if (!said_.exchange(true)) checker_.unchecked(kLimits);
  std::vector<Allocation> blocks;
  {
    const auto registry = checker_.registry();
    for (const uint64_t pointer : launch.pointers) {
      const Allocation* block = registry->block_at(pointer);
      if (block != nullptr && block->holds(pointer, 1)) blocks.push_back(*block);
    }
  }
  const auto block_taken_from = [&](const Launch& earlier) {
    return std::find_if(blocks.begin(), blocks.end(), [&](const Allocation& block) {
      return block.born > earlier.made_at && pointer_into(block, earlier) != 0;
    });
  };
  if (blocks.empty()) return;
  const auto fits = [&](const Launch& each) { return block_taken_from(each) != blocks.end(); };
  for (const Progress::Pending& each : progress_.unfinished_beside(stream, fits)) {
    progress_.look_from(stream, each,
                        [this, earlier = each.launch, block = *block_taken_from(each.launch)] {
                          report(earlier, block);
                        });
  }
}

}  // namespace igt::mem
