// What each call and each piece of work waited for. A trace does not say, so it is told from times.
#include <numeric>
#include <queue>

#include "analysis/explain/slice.h"
#include "base/clock.h"

namespace igt {
namespace {

constexpr int kLookBack = 32;  // among the ops that ended last
constexpr int64_t kHandOverNs = 20 * kMicrosecond;
constexpr int64_t kShortestPollNs = 10 * kHandOverNs;

class Finder {
 public:
  explicit Finder(Slice& slice)
      : slice_(slice),
        steps_(slice.steps),
        ops_(slice.ops),
        timing_(slice.timing),
        by_end_(ops_.size()) {
    timing_.steps.assign(steps_.size(), {});
    timing_.ops.assign(ops_.size(), {});
    std::iota(by_end_.begin(), by_end_.end(), 0);
    std::stable_sort(by_end_.begin(), by_end_.end(),
                     [&](Index a, Index b) { return ops_[a].end_ns() < ops_[b].end_ns(); });
  }

  void run() {
    chain_lanes();
    find_usual_lags();
    for (size_t i = 0; i < ops_.size(); ++i) time_op(static_cast<Index>(i));
    chain_steps();
    for (size_t i = 0; i < steps_.size(); ++i) {
      StepTiming& timing = timing_.steps[i];
      const Step& step = steps_[i];
      timing.waits_for = awaited_by(step);
      timing.polled_for = polled_before(step, timing.think_ns);
      const int64_t free_ns = timing.waits_for != kNoIndex ? ops_[timing.waits_for].end_ns() : 0;
      timing.cost_ns = step.end_ns() - std::max(step.start_ns, free_ns);
    }
  }

 private:
  // The last op to end in (from_ns, to_ns] that suits.
  template <class Test>
  Index last_to_end(int64_t from_ns, int64_t to_ns, Test suits) const {
    auto place =
        std::upper_bound(by_end_.begin(), by_end_.end(), to_ns,
                         [&](int64_t time_ns, Index op) { return time_ns < ops_[op].end_ns(); });
    for (int tried = 0; tried < kLookBack && place != by_end_.begin(); ++tried) {
      const Index op = *--place;
      if (ops_[op].end_ns() <= from_ns) break;
      if (suits(op)) return op;
    }
    return kNoIndex;
  }

  void chain_lanes() {
    std::unordered_map<uint32_t, Index> last;
    Index begun = 0;
    for (Index i = 0; i < static_cast<Index>(ops_.size()); ++i) {
      const Op& op = ops_[i];
      auto& after = timing_.ops[i].after;
      after[OpTiming::kQueue] = std::exchange(last.try_emplace(op.lane, kNoIndex).first->second, i);
      while (begun < static_cast<Index>(steps_.size()) && steps_[begun].start_ns <= op.start_ns)
        ++begun;
      // Work with no call of its own still moves with the host.
      const bool has_call = op.step != kNoIndex && op.step < begun;
      after[OpTiming::kHost] = has_call ? op.step : begun - 1;
    }
  }

  void find_usual_lags() {
    std::vector<int64_t> launch_lags, queue_lags, launch_costs;
    for (size_t i = 0; i < ops_.size(); ++i) {
      const Op& op = ops_[i];
      if (op.step == kNoIndex || !op.is_kernel()) continue;
      const Step& step = steps_[op.step];
      const Index before = timing_.ops[i].after[OpTiming::kQueue];
      const int64_t free_ns = before != kNoIndex ? ops_[before].end_ns() : 0;
      if (free_ns <= step.start_ns) launch_lags.push_back(op.start_ns - step.start_ns);
      if (free_ns >= step.end_ns() + step.duration_ns) queue_lags.push_back(op.start_ns - free_ns);
      launch_costs.push_back(step.duration_ns);
    }
    // The first launches of a run are slow, and may be the only ones that find the device idle.
    launch_cost_ns_ = quantile_of(launch_costs, 0.25);
    const int64_t launch_lag_ns = quantile_of(launch_lags, 0.4, 5 * kMicrosecond);
    slice_.launch_lag_ns =
        std::clamp<int64_t>(launch_lag_ns, 0, 4 * launch_cost_ns_ + 50 * kMicrosecond);
    slice_.queue_lag_ns =
        std::clamp<int64_t>(quantile_of(queue_lags, 0.5, kMicrosecond), 0, slice_.launch_lag_ns);
  }

  void time_op(Index i) {
    const Op& op = ops_[i];
    OpTiming& timing = timing_.ops[i];
    timing.duration_ns = op.duration_ns;
    const std::array usual_ns{op.step == timing.after[OpTiming::kHost] ? slice_.launch_lag_ns : 0,
                              slice_.queue_lag_ns, slice_.queue_lag_ns};
    int64_t unexplained_ns = INT64_MAX;
    const auto weigh = [&](OpTiming::Tie tie) {
      const Index other = timing.after[tie];
      if (other == kNoIndex) return;
      const int64_t lag_ns =
          op.start_ns - (tie == OpTiming::kHost ? steps_[other].start_ns : ops_[other].end_ns());
      timing.lag_ns[tie] = std::min(lag_ns, usual_ns[tie]);
      if (lag_ns - usual_ns[tie] > unexplained_ns) return;
      unexplained_ns = lag_ns - usual_ns[tie];
      timing.held_by = tie;
    };
    weigh(OpTiming::kHost);
    weigh(OpTiming::kQueue);
    if (unexplained_ns > slice_.launch_lag_ns) {
      timing.after[OpTiming::kAcross] =
          last_to_end(op.start_ns - kHandOverNs, op.start_ns, [&](Index other) {
            return other < i && ops_[other].lane != op.lane && ops_[other].process == op.process;
          });
      weigh(OpTiming::kAcross);
    }
    if (timing.held_by != OpTiming::kNone) {
      timing.lag_ns[timing.held_by] = unexplained_ns + usual_ns[timing.held_by];
    }
  }

  // A step follows the last to return in its process, since threads hand work to each other unseen.
  void chain_steps() {
    using Return = std::pair<int64_t, Index>;
    std::priority_queue<Return, std::vector<Return>, std::greater<>> running;
    std::unordered_map<uint64_t, Index> last;  // by process, and by process and thread
    const auto key_of = [](const Step& step) {
      return uint64_t{step.process + 1} << 32 | step.thread;
    };
    for (Index i = 0; i < static_cast<Index>(steps_.size()); ++i) {
      const Step& step = steps_[i];
      for (; !running.empty() && running.top().first <= step.start_ns; running.pop()) {
        const Index done = running.top().second;
        last[steps_[done].process] = last[key_of(steps_[done])] = done;
      }
      running.emplace(step.end_ns(), i);
      StepTiming& timing = timing_.steps[i];
      timing.after = last.try_emplace(step.process, kNoIndex).first->second;
      timing.in_thread = last.try_emplace(key_of(step), kNoIndex).first->second;
      if (timing.after != kNoIndex) timing.think_ns = step.start_ns - steps_[timing.after].end_ns();
    }
  }

  // A host can wait with no call that blocks, by spinning on mapped memory or on a query. That
  // shows as a long stretch of host code that ends just after work which was in flight all through
  // it.
  Index polled_before(const Step& step, int64_t think_ns) const {
    if (think_ns < kShortestPollNs) return kNoIndex;
    const int64_t reaction_ns = std::max(kHandOverNs, think_ns / 20);
    return last_to_end(step.start_ns - reaction_ns, step.start_ns, [&](Index op) {
      return ops_[op].process == step.process &&
             slice_.launch_ns(ops_[op]) <= step.start_ns - think_ns;
    });
  }

  Index awaited_by(const Step& step) const {
    const auto is_earlier = [&](Index op) {
      return ops_[op].process == step.process && slice_.launch_ns(ops_[op]) < step.start_ns;
    };
    const auto ended_inside = [&] { return last_to_end(step.start_ns, step.end_ns(), is_earlier); };
    switch (step.category) {
      case Category::kWait: {
        const Index on_stream = last_to_end(INT64_MIN, step.end_ns(), [&](Index op) {
          return step.stream != 0 && ops_[op].stream == step.stream && is_earlier(op);
        });
        return on_stream != kNoIndex ? on_stream
                                     : last_to_end(INT64_MIN, step.end_ns(), is_earlier);
      }
      case Category::kCopy: {
        const Op* own = slice_.op_of(step);
        if (own == nullptr || own->kind == WorkKind::kMemset) break;
        if (step.traits.is_async && !own->pageable) break;
        if (own->end_ns() <= step.end_ns()) return step.op;
        // A copy from pageable memory waits for its stream, and returns before it is done itself.
        const Index before = timing_.ops[step.op].after[OpTiming::kQueue];
        const bool waits = own->pageable && !step.traits.is_async && before != kNoIndex;
        if (waits && ops_[before].end_ns() <= step.end_ns()) return before;
        break;
      }
      case Category::kAllocate:
        if (step.traits.frees && !step.traits.is_async) return ended_inside();
        break;
      default: break;
    }
    // A call that takes far longer than a launch found the driver's queue full.
    const bool enqueues = step.category == Category::kLaunch || step.category == Category::kCopy;
    const Op* own = slice_.op_of(step);
    const bool queued = own != nullptr && timing_.ops[step.op].held_by == OpTiming::kQueue;
    return enqueues && queued && step.duration_ns > 4 * launch_cost_ns_ ? ended_inside() : kNoIndex;
  }

  Slice& slice_;
  const std::vector<Step>& steps_;
  const std::vector<Op>& ops_;
  Timing& timing_;
  std::vector<Index> by_end_;
  int64_t launch_cost_ns_ = 0;
};

}  // namespace

void find_dependencies(Slice& slice) { Finder(slice).run(); }

}  // namespace igt
