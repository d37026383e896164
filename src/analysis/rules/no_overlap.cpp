#include "analysis/rules/transfers.h"

namespace igt {

namespace {

constexpr int64_t kFewestTurns = 6;

// What is simulated is a pipeline: uploads, kernels and downloads each have a stream, and the host
// does not wait. Only an upload may pass the work before it.
Finding find_no_overlap(const Slice& slice) {
  const auto& ops = slice.ops;
  const auto is_large = [](const Op& op) { return crosses_bus(op) && op.size >= kLargeCopyBytes; };
  TimeSplitter splitter;
  int64_t turns = 0;
  for (size_t i = 0; i < ops.size(); ++i) {
    splitter.add(ops[i].use, ops[i].start_ns, ops[i].end_ns());
    const Index before = slice.timing.ops[i].after[OpTiming::kQueue];
    turns += before != kNoIndex && is_large(ops[i]) && !is_large(ops[before]) ? 1 : 0;
  }
  const TimeSplit split = splitter.finish();
  const int64_t hideable_ns = std::min(split.time_ns(Use::kCompute), split.time_ns(Use::kCopy));
  if (turns < kFewestTurns || split.both_ns(Use::kCompute, Use::kCopy) >= hideable_ns / 10)
    return {};

  Evidence evidence(slice);
  Timing changed = slice.timing;
  std::map<std::pair<uint32_t, Direction>, Index> engines;
  for (Index i = 0; i < static_cast<Index>(ops.size()); ++i) {
    const Op& op = ops[i];
    OpTiming& timing = changed.ops[i];
    const Direction engine = is_large(op) ? op.direction : Direction::kNone;
    const Index before = timing.after[OpTiming::kQueue];
    const Index in_engine =
        std::exchange(engines.try_emplace({op.lane, engine}, kNoIndex).first->second, i);
    if (in_engine != before && timing.held_by != OpTiming::kAcross) {
      timing.after[OpTiming::kQueue] = in_engine;
      timing.after[OpTiming::kAcross] = engine == Direction::kHostToDevice ? kNoIndex : before;
      timing.lag_ns[OpTiming::kAcross] = slice.queue_lag_ns;
    }
    if (!is_large(op)) continue;
    evidence.add(op);
    if (op.step == kNoIndex) continue;
    const int64_t think_ns = changed.steps[op.step].think_ns;
    remove_call_of(slice, op, changed);
    changed.steps[op.step].think_ns = think_ns;
  }
  evidence.finding.rounds = turns;
  return evidence.conclude(changed);
}

constexpr TimelinePattern kNoOverlap{
    find_no_overlap, 10, nullptr,
    "Copies and kernels take turns {rounds} times, and the {time} of copying hides no compute.",
    "If the batches are independent, copy the next one on another stream, from pinned memory, "
    "while this one is computed."};

}  // namespace

extern const Rule kNoOverlapRule = Rule("no-overlap").on_timeline(kNoOverlap);

}  // namespace igt
