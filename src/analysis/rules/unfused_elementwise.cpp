#include "analysis/rules/fusion.h"
#include "base/clock.h"

namespace igt {

namespace {

constexpr size_t kFewestInChain = 3;

// In shorter ones the launch is the cost, which launch-bound covers.
constexpr int64_t kLeastChainKernelNs = 10 * kMicrosecond;

bool can_be_chained(const Op& op) {
  return op.kernel.framework == Framework::kPyTorch &&
         (op.kernel.job == KernelJob::kElementwise || op.kernel.job == KernelJob::kReduction);
}

// Each kernel of a chain writes a tensor that the next reads. Fused, only the ends touch memory,
// which takes about as long as the longest of them does.
Finding find_unfused_chains(const Slice& slice) {
  if (slice.framework != Framework::kPyTorch) return {};
  Evidence evidence(slice);
  std::optional<Timing> changed;
  for (const KernelRun& run : runs_of(slice, can_be_chained)) {
    int64_t longest_ns = 0;
    size_t long_ones = 0;
    for (const Index i : run) {
      longest_ns = std::max(longest_ns, slice.ops[i].duration_ns);
      long_ones += slice.ops[i].duration_ns >= kLeastChainKernelNs ? 1 : 0;
    }
    const Index before = slice.timing.ops[run.front()].after[OpTiming::kQueue];
    const bool is_in_optimizer =
        before != kNoIndex && slice.ops[before].kernel.job == KernelJob::kOptimizer;
    if (long_ones < kFewestInChain || is_in_optimizer) continue;
    for (const Index i : run) evidence.add(slice.ops[i]);
    ++evidence.finding.rounds;
    if (!changed) changed = slice.timing;
    fuse(slice, run, longest_ns, *changed);
  }
  return changed ? evidence.conclude(*changed) : Finding();
}

constexpr TimelinePattern kUnfusedElementwise{
    find_unfused_chains, 20, nullptr,
    "{count} elementwise kernels and reductions follow each other in {rounds} chains, and each "
    "reads and writes whole tensors, for {time}.",
    "Let torch.compile(model) fuse them."};

}  // namespace

extern const Rule kUnfusedElementwiseRule =
    Rule("unfused-elementwise").on_timeline(kUnfusedElementwise);

}  // namespace igt
