#include "analysis/rules/transfers.h"
#include "base/clock.h"

namespace igt {

int64_t time_for(int64_t bytes, double pace, int64_t at_most_ns) {
  return static_cast<int64_t>(
      std::min(static_cast<double>(bytes) / pace, static_cast<double>(at_most_ns)));
}

void remove_call_of(const Slice& slice, const Op& op, Timing& changed) {
  if (op.step == kNoIndex) return;
  for (Index i = op.step; i <= op.step + 1 && i < static_cast<Index>(slice.steps.size()); ++i) {
    StepTiming& step = changed.steps[i];
    if (i > op.step && (slice.steps[i].category != Category::kWait || step.after != op.step)) break;
    remove_step(step);
    if (step.think_ns < 50 * kMicrosecond) step.think_ns = 0;  // the loop around the calls
  }
}

}  // namespace igt
