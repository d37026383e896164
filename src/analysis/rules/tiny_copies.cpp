#include "analysis/rules/transfers.h"
#include "base/clock.h"

namespace igt {

namespace {

constexpr int64_t kTinyBytes = 64 << 10, kFewestTiny = 32;
constexpr size_t kShortestRun = 2;

// Shorter runs are often a call's separate arguments, and are named only where they cost much.
constexpr int64_t kLongRun = 8, kLeastPctOfShortRuns = 10;

// Tiny copies that follow each other on a stream, in one direction.
std::vector<std::vector<Index>> runs_of_tiny_copies(const Slice& slice) {
  std::vector<std::vector<Index>> runs;
  std::map<uint32_t, std::vector<Index>> open;  // by lane
  const auto close = [&](std::vector<Index>& run) {
    if (run.size() >= kShortestRun) runs.push_back(run);
    run.clear();
  };
  for (Index i = 0; i < static_cast<Index>(slice.ops.size()); ++i) {
    const Op& op = slice.ops[i];
    const bool tiny = op.is_copy() && op.size > 0 && op.size <= kTinyBytes && !op.in_graph;
    std::vector<Index>& run = open[op.lane];
    if (!run.empty() && (!tiny || slice.ops[run.back()].direction != op.direction)) close(run);
    if (tiny) run.push_back(i);
  }
  for (auto& [lane, run] : open) close(run);
  return runs;
}

Finding find_tiny_copies(const Slice& slice) {
  const auto runs = runs_of_tiny_copies(slice);
  if (runs.empty()) return {};
  const double seen = pace_of(slice, crosses_bus);
  Evidence evidence(slice);
  Timing changed = slice.timing;
  int64_t alike = 0;
  for (const std::vector<Index>& run : runs) {
    int64_t bytes = 0, time_ns = 0;
    for (const Index i : run) {
      const Op& op = slice.ops[i];
      evidence.add(op);
      bytes += op.size;
      add_to(time_ns, op.duration_ns);
      alike += op.size == slice.ops[run.front()].size ? 1 : 0;
      if (i == run.back()) continue;
      remove_op(changed.ops[i]);
      remove_call_of(slice, op, changed);
    }
    changed.ops[run.back()].duration_ns +=
        time_for(bytes, seen > 0 ? seen : 10, std::min(time_ns, kSecond));
  }
  if (evidence.finding.count < kFewestTiny) return {};
  evidence.finding.rounds = static_cast<int64_t>(runs.size());
  evidence.finding.is_plain = 10 * alike >= 9 * evidence.finding.count;  // the pieces of one buffer
  Finding found = evidence.conclude(changed);
  if (found.count >= kLongRun * found.rounds) return found;
  found.is_plain = false;
  const int64_t span_ns = slice.ops.back().end_ns() - slice.ops.front().start_ns;
  return found.saving_ns >= span_ns / 100 * kLeastPctOfShortRuns ? found : Finding();
}

constexpr TimelinePattern kTinyCopies{
    find_tiny_copies, 2, nullptr,
    "{count} copies of {mean_bytes} on average follow each other{where}, and each pays for a call.",
    "Gather the pieces, and copy them at once."};

}  // namespace

extern const Rule kTinyCopiesRule = Rule("tiny-copies").on_timeline(kTinyCopies);

}  // namespace igt
