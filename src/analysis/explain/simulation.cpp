#include "analysis/explain/simulation.h"

#include "format/validate.h"

namespace igt {
namespace {

class Simulation {
 public:
  // Until something is simulated it keeps its recorded time, which settles ties in the order.
  Simulation(const Slice& slice, const Timing& timing) : timing_(timing) {
    step_starts_.reserve(slice.steps.size());
    op_ends_.reserve(slice.ops.size());
    for (const Step& step : slice.steps) step_starts_.push_back(step.start_ns);
    for (const Op& op : slice.ops) op_ends_.push_back(op.end_ns());
  }

  void run_step(Index i) {
    const StepTiming& step = timing_.steps[i];
    if (step.after == kNoIndex) return;
    step_starts_[i] = step_end_ns(step.after) + step.think_ns;
    if (step.in_thread != kNoIndex)
      step_starts_[i] = std::max(step_starts_[i], step_end_ns(step.in_thread));
    step_starts_[i] = std::min(step_starts_[i], kTimeLimitNs);
  }

  void run_op(Index i, int64_t recorded_start_ns) {
    const OpTiming& op = timing_.ops[i];
    int64_t start_ns = op.held_by == OpTiming::kNone ? recorded_start_ns : 0;
    for (size_t tie = 0; tie < op.after.size(); ++tie) {
      if (op.after[tie] == kNoIndex) continue;
      const auto& times = tie == OpTiming::kHost ? step_starts_ : op_ends_;
      start_ns = std::max(start_ns, times[op.after[tie]] + op.lag_ns[tie]);
    }
    op_ends_[i] = std::min(start_ns, kTimeLimitNs) + op.duration_ns;
  }

  int64_t end_ns() const {
    int64_t last_ns = 0;
    for (const int64_t end_ns : op_ends_) last_ns = std::max(last_ns, end_ns);
    for (size_t i = 0; i < step_starts_.size(); ++i) {
      last_ns = std::max(last_ns, step_end_ns(static_cast<Index>(i)));
    }
    return last_ns;
  }

 private:
  int64_t step_end_ns(Index i) const {
    const StepTiming& step = timing_.steps[i];
    return std::max(step_starts_[i], step.waits_for != kNoIndex ? op_ends_[step.waits_for] : 0) +
           step.cost_ns;
  }

  const Timing& timing_;
  std::vector<int64_t> step_starts_, op_ends_;
};

}  // namespace

int64_t simulated_end_ns(const Slice& slice, const Timing& timing) {
  Simulation simulation(slice, timing);
  const auto steps = static_cast<Index>(slice.steps.size());
  Index step = 0;
  for (Index op = 0; op < static_cast<Index>(slice.ops.size()); ++op) {
    const int64_t start_ns = slice.ops[op].start_ns;
    while (step < steps && (slice.steps[step].start_ns < start_ns ||
                            step <= timing.ops[op].after[OpTiming::kHost])) {
      simulation.run_step(step++);
    }
    simulation.run_op(op, start_ns);
  }
  while (step < steps) simulation.run_step(step++);
  return simulation.end_ns();
}

}  // namespace igt
