#include "analysis/rules/rule.h"
#include "base/clock.h"

namespace igt {

namespace {

constexpr int64_t kFewestBursts = 6;

// The host or a kernel stalls all through a burst of faults. The first two bursts are needed: the
// input goes to the device, and the result comes back.
Finding find_thrashing(const Slice& slice) {
  Evidence evidence(slice);
  int64_t turns = 0, stalled_ns = 0;
  const Op* before = nullptr;
  for (const Op& op : slice.migrations) {
    const bool turned = before == nullptr || op.direction != before->direction;
    turns += turned ? 1 : 0;
    evidence.add(op);
    if (turns > 2) {
      const bool in_burst = op.start_ns - before->end_ns() < kMillisecond / 2;
      add_to(stalled_ns,
             std::max<int64_t>(0, op.end_ns() - (in_burst ? before->end_ns() : op.start_ns)));
    }
    if (turned || op.end_ns() > before->end_ns()) before = &op;
  }
  evidence.finding.rounds = turns / 2;
  return turns >= kFewestBursts ? evidence.conclude(stalled_ns) : Finding();
}

constexpr TimelinePattern kUnifiedMemoryThrash{
    find_thrashing, 5, nullptr,
    "Managed memory goes back and forth {rounds} times between host and device: {bytes} in {count} "
    "migrations.",
    "Keep the host off those pages inside the loop, or do its part in a kernel."};

}  // namespace

extern const Rule kUnifiedMemoryThrashRule =
    Rule("unified-memory-thrash").on_timeline(kUnifiedMemoryThrash);

}  // namespace igt
