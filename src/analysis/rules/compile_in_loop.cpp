#include "analysis/rules/interludes.h"

namespace igt {

namespace {

// Building a kernel before its first launch is no such pattern.
Finding find_compile_in_loop(const Slice& slice) {
  std::unordered_map<uint32_t, Index> first_launches;
  for (const Op& op : slice.ops) {
    if (op.is_kernel()) first_launches.emplace(op.name, op.step);
  }
  std::vector<Index> steps;
  int64_t rounds = 0;
  for_each_interlude(slice, [&](const Interlude& interlude) {
    const Op* next = slice.op_of(slice.steps[interlude.next_launch]);
    if (next == nullptr || first_launches[next->name] == interlude.next_launch) return;
    if (slice.framework != Framework::kNone && time_before_builds(slice, interlude) >= kLongThinkNs)
      return;  // that is recompiling
    const size_t before = steps.size();
    std::copy_if(interlude.steps.begin(), interlude.steps.end(), std::back_inserter(steps),
                 [&](Index i) { return slice.steps[i].category == Category::kBuild; });
    rounds += steps.size() > before ? 1 : 0;
  });
  const bool is_plain = rounds > static_cast<int64_t>(first_launches.size()) / 2;
  return rounds >= kFewestRounds ? without(slice, steps, rounds, is_plain) : Finding();
}

constexpr TimelinePattern kCompileInLoop{
    find_compile_in_loop, 2, nullptr,
    "{name} runs {rounds} times{where} before kernels that had run already, and takes {time}.",
    "Load each module once and keep it; pass what changes as an argument."};

}  // namespace

extern const Rule kCompileInLoopRule = Rule("compile-in-loop").on_timeline(kCompileInLoop);

}  // namespace igt
