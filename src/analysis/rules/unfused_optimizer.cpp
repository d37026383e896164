#include "analysis/rules/fusion.h"
#include "base/strings.h"

namespace igt {

namespace {

// One kernel for each operation of Adam reads and writes 20 values for a parameter. A fused one
// needs 7.
constexpr int64_t kUnfusedAccesses = 20, kFusedAccesses = 7;
constexpr int64_t kFewestOfOptimizer = 3;
constexpr int64_t kEmptyLaunchNs = 1500;

// The update of one tensor at a time has plain elementwise kernels among those that give it away.
bool may_update(const Op& op) {
  return op.kernel.framework == Framework::kPyTorch &&
         (op.kernel.job == KernelJob::kOptimizer || op.kernel.job == KernelJob::kElementwise);
}

Finding find_unfused_optimizer(const Slice& slice) {
  if (slice.framework != Framework::kPyTorch) return {};
  std::unordered_map<uint32_t, bool> unfused;
  const auto is_unfused = [&](Index i) {
    const Op& op = slice.ops[i];
    if (op.kernel.job != KernelJob::kOptimizer) return false;
    const auto [known, is_new] = unfused.try_emplace(op.name);
    if (is_new) {
      const std::string name = slice.catalog->name(op.name);
      known->second =
          contains(name, "Pointwise") || contains(name, "addc") || contains(name, "erp");
    }
    return known->second;
  };
  Evidence evidence(slice);
  std::optional<Timing> changed;
  for (KernelRun& run : runs_of(slice, may_update)) {
    if (std::count_if(run.begin(), run.end(), is_unfused) < kFewestOfOptimizer) continue;
    const auto updates = [&](Index i) { return slice.ops[i].kernel.job == KernelJob::kOptimizer; };
    run.erase(std::find_if(run.rbegin(), run.rend(), updates).base(), run.end());
    run.erase(run.begin(), std::find_if(run.begin(), run.end(), updates));
    int64_t moving_ns = 0;
    for (const Index i : run) {
      evidence.add(slice.ops[i]);
      add_to(moving_ns, std::max<int64_t>(slice.ops[i].duration_ns - kEmptyLaunchNs, 0));
    }
    ++evidence.finding.rounds;
    if (!changed) changed = slice.timing;
    fuse(slice, run, moving_ns / kUnfusedAccesses * kFusedAccesses, *changed);
  }
  evidence.finding.figure = evidence.finding.count / std::max<int64_t>(evidence.finding.rounds, 1);
  return changed ? evidence.conclude(*changed) : Finding();
}

constexpr TimelinePattern kUnfusedOptimizer{
    find_unfused_optimizer, 10, "kernels_per_update",
    "The optimizer takes {figure} kernels for each update, and passes over the parameters several "
    "times.",
    "Make it with fused=True, as in torch.optim.AdamW(parameters, fused=True). Where it has no "
    "such "
    "option, give its step to torch.compile."};

}  // namespace

extern const Rule kUnfusedOptimizerRule = Rule("unfused-optimizer").on_timeline(kUnfusedOptimizer);

}  // namespace igt
