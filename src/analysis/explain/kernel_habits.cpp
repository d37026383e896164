#include "analysis/explain/finding.h"
#include "base/clock.h"

namespace igt {
namespace {

constexpr int64_t kFewestLaunches = 500;
constexpr int64_t kShortKernelNs = 50 * kMicrosecond;

// Up to this, the host's time before a launch is taken for that of a loop or a framework's
// dispatch.
constexpr int64_t kDispatchNs = 100 * kMicrosecond;

constexpr int64_t kLagInGraphNs = 500;

// About what a kernel that does nothing takes. Fused kernels pay it once.
constexpr int64_t kEmptyKernelNs = 2 * kMicrosecond;

}  // namespace

Finding find_launch_bound(const Slice& slice) {
  const auto is_batchable = [&](const Op& op) {
    if (!op.is_kernel() || op.in_graph || op.step == kNoIndex) return false;
    const StepTiming& timing = slice.timing.steps[op.step];
    if (timing.after == kNoIndex || timing.think_ns > kDispatchNs) return false;
    const Step& step = slice.steps[op.step];
    return &slice.ops[step.op] == &op && step.duration_ns < kDispatchNs &&
           slice.steps[timing.after].category == Category::kLaunch;
  };
  const auto starves = [&](const Op& op) {
    return op.duration_ns < kShortKernelNs && op.idle_before_ns > op.duration_ns / 4 &&
           is_batchable(op);
  };
  if (std::count_if(slice.ops.begin(), slice.ops.end(), starves) < kFewestLaunches) return {};
  Evidence evidence(slice);
  Timing changed = slice.timing;
  for (size_t i = 0; i < slice.ops.size(); ++i) {
    const Op& op = slice.ops[i];
    if (!is_batchable(op)) continue;
    if (starves(op)) {
      evidence.add(op);
      add_to(evidence.finding.figure, op.idle_before_ns);
    }
    remove_step(changed.steps[op.step]);
    changed.steps[op.step].think_ns = 0;
    // Without graphs the fix is to fuse, and fused kernels have nothing between them.
    const bool fused = !has_feature(op.api, ApiTraits::kGraphs);
    for (int64_t& lag_ns : changed.ops[i].lag_ns)
      lag_ns = std::min(lag_ns, fused ? 0 : kLagInGraphNs);
    if (fused) changed.ops[i].duration_ns -= std::min(op.duration_ns, kEmptyKernelNs);
  }
  evidence.finding.figure /= std::max<int64_t>(evidence.finding.count, 1);
  return evidence.conclude(changed);
}

// A kernel that has others beside it leaves nothing unused.
Finding find_small_grids(const Slice& slice) {
  const auto& ops = slice.ops;
  Evidence evidence(slice);
  std::optional<Timing> changed;
  std::unordered_map<uint32_t, const Op*> last_to_end;  // of each device's kernels
  std::vector<bool> has_company(ops.size());
  for (const Op& op : ops) {
    if (!op.is_kernel()) continue;
    const Op*& other = last_to_end[op.device];
    if (other != nullptr && other->lane != op.lane && other->end_ns() > op.start_ns) {
      has_company[other - ops.data()] = has_company[&op - ops.data()] = true;
    }
    if (other == nullptr || op.end_ns() > other->end_ns()) other = &op;
  }
  int64_t longest_ns = 0;
  for (size_t i = 0; i < ops.size(); ++i) {
    const Op& op = ops[i];
    if (op.use != Use::kCompute || op.size == 0 || op.duration_ns < kShortKernelNs ||
        has_company[i])
      continue;
    const Device* device = slice.catalog->find_device(op.device);
    const int64_t units = device != nullptr ? device->limits.multiprocessors : 0;
    if (op.size > units / 2) continue;
    evidence.add(op);
    if (!changed) changed = slice.timing;
    changed->ops[i].duration_ns = op.duration_ns / units * op.size;
    if (op.duration_ns <= longest_ns) continue;
    longest_ns = op.duration_ns;
    evidence.finding.figure = std::max<int64_t>(1, 100 * op.size / units);
  }
  return changed ? evidence.conclude(*changed) : Finding();
}

}  // namespace igt
