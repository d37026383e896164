#include "analysis/rules/fusion.h"
#include "analysis/rules/interludes.h"

namespace igt {

std::vector<KernelRun> runs_of(const Slice& slice, bool (*belongs)(const Op&)) {
  std::vector<KernelRun> runs;
  std::unordered_map<uint32_t, size_t> open;  // by lane
  for (Index i = 0; i < static_cast<Index>(slice.ops.size()); ++i) {
    const Op& op = slice.ops[i];
    if (!belongs(op)) {
      open.erase(op.lane);
      continue;
    }
    const auto [run, is_new] = open.try_emplace(op.lane, runs.size());
    if (is_new) runs.emplace_back();
    runs[run->second].push_back(i);
  }
  return runs;
}

void fuse(const Slice& slice, const KernelRun& run, int64_t duration_ns, Timing& changed) {
  changed.ops[run.front()].duration_ns = duration_ns;
  for (auto each = run.begin() + 1; each != run.end(); ++each) {
    const Op& op = slice.ops[*each];
    remove_op(changed.ops[*each]);
    if (op.step == kNoIndex || op.in_graph) continue;
    remove_step(changed.steps[op.step]);
    int64_t& think_ns = changed.steps[op.step].think_ns;
    if (think_ns < kLongThinkNs) think_ns = 0;
  }
}

}  // namespace igt
