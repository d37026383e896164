#include "analysis/rules/interludes.h"

namespace igt {

int64_t launches_in(const Slice& slice) {
  return std::count_if(slice.steps.begin(), slice.steps.end(),
                       [](const Step& step) { return step.category == Category::kLaunch; });
}

int64_t time_before_builds(const Slice& slice, const Interlude& interlude) {
  int64_t think_ns = 0, before_ns = 0;
  for (const Index i : interlude.steps) {
    add_to(think_ns, slice.timing.steps[i].think_ns);
    if (slice.steps[i].category == Category::kBuild) before_ns = think_ns;
  }
  return before_ns;
}

Finding without(const Slice& slice, const std::vector<Index>& steps, int64_t rounds,
                bool is_plain) {
  Evidence evidence(slice);
  Timing changed = slice.timing;
  for (const Index i : steps) {
    evidence.add(slice.steps[i], slice.steps[i].duration_ns);
    remove_step(changed.steps[i]);
    if (slice.steps[i].op != kNoIndex) remove_op(changed.ops[slice.steps[i].op]);
  }
  evidence.finding.rounds = rounds;
  evidence.finding.is_plain = is_plain;
  return evidence.conclude(changed);
}

}  // namespace igt
