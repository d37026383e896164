#include "analysis/explain/critical_path.h"

namespace igt {
namespace {

class Walk {
 public:
  Walk(const Slice& slice, const HostRanges& ranges, int64_t from_ns, const LinkVisitor& visit)
      : slice_(slice), ranges_(ranges), from_ns_(from_ns), visit_(visit) {}

  void from_end_of(Index op) {
    now_ns_ = slice_.ops[op].end_ns();
    // With equal times, a wait and its work can each seem to follow the other.
    for (size_t left = slice_.ops.size(); op != kNoIndex && now_ns_ > from_ns_ && left > 0;
         --left) {
      op = through_op(op);
    }
    back_to(from_ns_, PathPart::kHostCode, 0);
  }

 private:
  void back_to(int64_t time_ns, PathPart part, NameId name) {
    time_ns = std::max(time_ns, from_ns_);
    if (time_ns >= now_ns_) return;
    visit_(part, name, now_ns_ - time_ns);
    now_ns_ = time_ns;
  }

  // These return the op whose end comes next.
  Index through_op(Index i) {
    const Op& op = slice_.ops[i];
    const OpTiming& timing = slice_.timing.ops[i];
    back_to(op.start_ns, static_cast<PathPart>(op.use), op.name);
    if (timing.held_by == OpTiming::kNone) return kNoIndex;
    const Index before = timing.after[timing.held_by];
    if (timing.held_by != OpTiming::kHost) {
      back_to(slice_.ops[before].end_ns(), PathPart::kLatency, 0);
      return before;
    }
    const Step& step = slice_.steps[before];
    back_to(step.end_ns(), PathPart::kLatency, 0);
    back_to(step.start_ns, PathPart::kCall, step.name);
    return through_steps_before(before);
  }

  void through_host_code(Index next, int64_t start_ns) {
    for (const auto& [name, time_ns] : ranges_.before(next, std::max(start_ns, from_ns_)))
      back_to(std::max(start_ns, now_ns_ - time_ns), PathPart::kHostCode, name);
  }

  Index through_steps_before(Index i) {
    while (now_ns_ > from_ns_) {
      if (const Index polled = slice_.timing.steps[i].polled_for; polled != kNoIndex) {
        through_host_code(i, slice_.ops[polled].end_ns());
        return polled;
      }
      const Index next = std::exchange(i, slice_.timing.steps[i].after);
      through_host_code(next, i != kNoIndex ? slice_.steps[i].end_ns() : from_ns_);
      if (i == kNoIndex) break;
      const Step& step = slice_.steps[i];
      const StepTiming& timing = slice_.timing.steps[i];
      back_to(step.end_ns() - timing.cost_ns, PathPart::kCall, step.name);
      if (timing.cost_ns < step.duration_ns) return timing.waits_for;
    }
    return kNoIndex;
  }

  const Slice& slice_;
  const HostRanges& ranges_;
  const int64_t from_ns_;
  const LinkVisitor& visit_;
  int64_t now_ns_ = 0;
};

}  // namespace

int64_t walk_critical_path(const Slice& slice, const HostRanges& ranges, int64_t from_ns,
                           const LinkVisitor& visit) {
  const auto& ops = slice.ops;
  const auto last = std::max_element(
      ops.begin(), ops.end(), [](const Op& a, const Op& b) { return a.end_ns() < b.end_ns(); });
  if (last == ops.end()) return from_ns;
  Walk(slice, ranges, from_ns, visit).from_end_of(static_cast<Index>(last - ops.begin()));
  return std::max(from_ns, last->end_ns());
}

}  // namespace igt
