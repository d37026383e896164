#include "analysis/explain/finding.h"
#include "base/clock.h"

namespace igt {
namespace {

constexpr int64_t kTinyBytes = 64 << 10, kLargeBytes = 256 << 10;
constexpr size_t kShortestRun = 8;
constexpr int64_t kFewestTiny = 32, kFewestLarge = 6, kFewestTurns = 6;

bool crosses_bus(const Op& op) {
  return op.is_copy() &&
         (op.direction == Direction::kHostToDevice || op.direction == Direction::kDeviceToHost);
}

// Bytes a nanosecond, of the large copies that pass the test. 0 where there are none.
template <class Test>
double pace_of(const Slice& slice, Test counts) {
  double bytes = 0, time_ns = 0;
  for (const Op& op : slice.ops) {
    if (!op.is_copy() || op.size < kLargeBytes || !counts(op)) continue;
    bytes += static_cast<double>(op.size);
    time_ns += static_cast<double>(op.duration_ns);
  }
  return time_ns > 0 ? bytes / time_ns : 0;
}

// From pinned memory: as measured, or else what the PCIe link of the card's generation gives.
double pinned_pace(const Slice& slice, uint32_t device) {
  const double seen = pace_of(slice, [](const Op& op) { return crosses_bus(op) && !op.pageable; });
  if (seen > 0) return seen;
  const Device* known = slice.catalog->find_device(device);
  const uint32_t capability = known != nullptr ? known->capability : 0;
  return capability >= 90 ? 50 : capability >= 80 ? 24 : 12;
}

int64_t time_for(int64_t bytes, double pace, int64_t at_most_ns) {
  return static_cast<int64_t>(
      std::min(static_cast<double>(bytes) / pace, static_cast<double>(at_most_ns)));
}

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

// Removes its call, and a wait that follows that call at once.
void remove_call_of(const Slice& slice, const Op& op, Timing& changed) {
  if (op.step == kNoIndex) return;
  for (Index i = op.step; i <= op.step + 1 && i < static_cast<Index>(slice.steps.size()); ++i) {
    StepTiming& step = changed.steps[i];
    if (i > op.step && (slice.steps[i].category != Category::kWait || step.after != op.step)) break;
    remove_step(step);
    if (step.think_ns < 50 * kMicrosecond) step.think_ns = 0;  // the loop around the calls
  }
}

}  // namespace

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
  return evidence.conclude(changed);
}

Finding find_pageable_copies(const Slice& slice) {
  const auto is_slow = [](const Op& op) {
    return crosses_bus(op) && op.pageable && op.size >= kLargeBytes;
  };
  if (std::count_if(slice.ops.begin(), slice.ops.end(), is_slow) < kFewestLarge) return {};
  const double pace =
      pinned_pace(slice, std::find_if(slice.ops.begin(), slice.ops.end(), is_slow)->device);
  Evidence evidence(slice);
  Timing changed = slice.timing;
  for (Index i = 0; i < static_cast<Index>(slice.ops.size()); ++i) {
    const Op& op = slice.ops[i];
    if (!is_slow(op)) continue;
    evidence.add(op);
    changed.ops[i].duration_ns = time_for(op.size, pace, op.duration_ns);
    for (int64_t& lag_ns : changed.ops[i].lag_ns) lag_ns = std::min(lag_ns, slice.launch_lag_ns);
    if (op.step == kNoIndex) continue;
    StepTiming& call = changed.steps[op.step];
    call.cost_ns = std::min(call.cost_ns, slice.launch_lag_ns);
    if (op.end_ns() <= slice.steps[op.step].end_ns() + op.duration_ns) call.waits_for = i;
  }
  evidence.finding.figure = static_cast<int64_t>(std::min(pace, 1e6) * 1e9);
  return evidence.conclude(changed);
}

// The replay is a pipeline: uploads, kernels and downloads each have a stream, and the host does
// not wait. Only an upload may pass the work before it.
Finding find_no_overlap(const Slice& slice) {
  const auto& ops = slice.ops;
  const auto is_large = [](const Op& op) { return crosses_bus(op) && op.size >= kLargeBytes; };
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
  return turns >= kFewestTurns ? evidence.conclude(stalled_ns) : Finding();
}

}  // namespace igt
