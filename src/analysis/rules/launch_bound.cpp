#include "analysis/rules/rule.h"
#include "base/clock.h"
#include "base/numbers.h"

namespace igt {

namespace {

constexpr int64_t kFewestLaunches = 500;
constexpr int64_t kShortKernelNs = 50 * kMicrosecond;

constexpr int64_t kLagInGraphNs = 500;

// About what a kernel that does nothing takes. Fused kernels pay it once.
constexpr int64_t kEmptyKernelNs = 2 * kMicrosecond;

// Up to this, the host's time before a launch is taken for that of a loop or a framework's
// dispatch. That is slower on a slow host.
int64_t longest_dispatch_ns(const Slice& slice) {
  std::vector<int64_t> times_ns;
  const Step* last = nullptr;
  for (const Step& step : slice.steps) {
    if (step.category != Category::kLaunch) continue;
    if (last != nullptr) times_ns.push_back(step.start_ns - last->end_ns());
    last = &step;
  }
  return 5 * std::clamp(quantile_of(times_ns, 0.5), 20 * kMicrosecond, 60 * kMicrosecond);
}

// What a framework does around each launch: it sets the context, orders streams, uploads scalars
// and clears workspaces.
bool is_part_of_dispatch(const Slice& slice, const Step& step) {
  const Op* op = slice.op_of(step);
  if (op != nullptr)
    return step.traits.is_async &&
           (op->kind == WorkKind::kMemset || (op->is_upload() && op->is_scalar()));
  if (step.category == Category::kSwitchDevice) return slice.framework != Framework::kNone;
  return step.category == Category::kLaunch ||
         (step.category == Category::kWait && !step.traits.holds_host);
}

// The launch before this one, if the host did nothing between them but dispatch.
Index launch_just_before(const Slice& slice, Index launch, int64_t dispatch_ns) {
  for (Index step = launch;;) {
    const StepTiming& timing = slice.timing.steps[step];
    if (timing.after == kNoIndex || timing.think_ns > dispatch_ns ||
        slice.steps[step].duration_ns >= dispatch_ns)
      return kNoIndex;
    step = timing.after;
    if (!is_part_of_dispatch(slice, slice.steps[step]))
      return slice.steps[step].category == Category::kLaunch ? step : kNoIndex;
  }
}

Finding find_launch_bound(const Slice& slice) {
  const int64_t dispatch_ns = longest_dispatch_ns(slice);
  const auto is_batchable = [&](const Op& op) {
    return op.is_kernel() && !op.in_graph && op.step != kNoIndex &&
           slice.op_of(slice.steps[op.step]) == &op &&
           launch_just_before(slice, op.step, dispatch_ns) != kNoIndex;
  };
  const auto starves = [&](const Op& op) {
    return op.duration_ns < kShortKernelNs && op.idle_before_ns > op.duration_ns / 4 &&
           is_batchable(op);
  };
  if (std::count_if(slice.ops.begin(), slice.ops.end(), starves) < kFewestLaunches) return {};
  Evidence evidence(slice);
  Timing changed = slice.timing;
  int64_t most_ns = 0;
  for (size_t i = 0; i < slice.ops.size(); ++i) {
    const Op& op = slice.ops[i];
    if (!is_batchable(op)) continue;
    // Longer kernels that the device waits for are a part of the saving too.
    if (starves(op) || (op.idle_before_ns > 0 && slice.timing.ops[i].held_by == OpTiming::kHost)) {
      evidence.add(op, true);
      add_to(evidence.finding.figure, op.idle_before_ns);
    }
    const Index earlier = launch_just_before(slice, op.step, dispatch_ns);
    for (Index step = op.step; step != earlier; step = changed.steps[step].after) {
      remove_step(changed.steps[step]);
      changed.steps[step].think_ns = 0;
      const Op* upload = step != op.step ? slice.op_of(slice.steps[step]) : nullptr;
      if (upload != nullptr) add_to(most_ns, upload->idle_before_ns);
    }
    // Without graphs the fix is to fuse, and fused kernels have nothing between them.
    const bool fused = !has_feature(op.api, ApiTraits::kGraphs);
    for (int64_t& lag_ns : changed.ops[i].lag_ns)
      lag_ns = std::min(lag_ns, fused ? 0 : kLagInGraphNs);
    if (fused) changed.ops[i].duration_ns -= std::min(op.duration_ns, kEmptyKernelNs);
    add_to(most_ns, op.idle_before_ns + op.duration_ns - changed.ops[i].duration_ns);
  }
  evidence.finding.figure /= std::max<int64_t>(evidence.finding.count, 1);
  // The host would also get to its other work sooner, but that is for another rule to claim.
  return evidence.conclude(std::min(most_ns, saving_ns_of(slice, changed)));
}

constexpr TimelinePattern kLaunchBound{
    find_launch_bound, 10, "mean_gap_ns",
    "{count} kernels take {mean_time} on average, and the device waits {figure_time} for each.",
    "Capture the launches in a CUDA graph, fuse the kernels, or give each more work."};

}  // namespace

extern const Rule kLaunchBoundRule = Rule("launch-bound").on_timeline(kLaunchBound);

}  // namespace igt
