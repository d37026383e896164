#include "analysis/rules/interludes.h"

namespace igt {

namespace {

// A pool that grows while a program warms up frees nothing, and is no such pattern.
Finding find_alloc_in_loop(const Slice& slice) {
  std::vector<Index> steps;
  int64_t allocating = 0, freeing = 0;
  for_each_interlude(slice, [&](const Interlude& interlude) {
    bool allocates = false, frees = false;
    for (const Index i : interlude.steps) {
      const Step& step = slice.steps[i];
      if (step.category != Category::kAllocate || step.traits.is_async) continue;
      (step.traits.frees ? frees : allocates) = true;
      steps.push_back(i);
    }
    allocating += allocates ? 1 : 0;
    freeing += frees ? 1 : 0;
  });
  const int64_t rounds = std::min(allocating, freeing);
  return rounds >= kFewestRounds
             ? without(slice, steps, rounds, 1000 * rounds >= launches_in(slice))
             : Finding();
}

constexpr TimelinePattern kAllocInLoop{
    find_alloc_in_loop, 2, nullptr,
    "Memory is freed and allocated again between launches, {rounds} times{where}: {count} calls, "
    "which took {time}.",
    "Allocate once before the loop and reuse the buffers, or use cudaMallocAsync."};

}  // namespace

extern const Rule kAllocInLoopRule = Rule("alloc-in-loop").on_timeline(kAllocInLoop);

}  // namespace igt
