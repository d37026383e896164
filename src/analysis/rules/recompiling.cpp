#include "analysis/explain/host_activity.h"
#include "analysis/rules/interludes.h"

namespace igt {

namespace {

// A framework's compiler runs on the host, and shows as the time before its code is loaded. Outside
// a steady state that is the program's start.
Finding find_recompiling(const Slice& slice) {
  if (slice.framework == Framework::kNone || !slice.is_steady) return {};
  Evidence evidence(slice);
  Timing changed = slice.timing;
  for_each_interlude(slice, [&](const Interlude& interlude) {
    const bool builds = time_before_builds(slice, interlude) >= kLongThinkNs;
    const int64_t before = evidence.finding.count;
    for_each_pause(slice, interlude, [&](Index i, int64_t think_ns) {
      const Step& step = slice.steps[i];
      const int64_t known_ns = slice.host->time_at(HostJob::kCompiling, thread_of(step),
                                                   step.start_ns - think_ns, step.start_ns);
      if (!builds && known_ns <= think_ns / 2) return;
      evidence.add_before(step, think_ns);
      changed.steps[i].think_ns = 0;
    });
    if (evidence.finding.count == before) return;
    ++evidence.finding.rounds;
    for (const Index i : interlude.steps) {
      if (slice.steps[i].category == Category::kBuild) remove_step(changed.steps[i]);
    }
  });
  return evidence.finding.rounds >= kFewestRounds ? evidence.conclude(changed) : Finding();
}

constexpr TimelinePattern kRecompiling{
    find_recompiling, 5, nullptr,
    "The program is warm, and still stops {rounds} times{where} to compile, for {time} in all.",
    "Pad inputs to a few fixed shapes, so that compiled code is used again."};

}  // namespace

extern const Rule kRecompilingRule = Rule("recompiling").on_timeline(kRecompiling);

}  // namespace igt
