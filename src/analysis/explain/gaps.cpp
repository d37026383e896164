#include "analysis/explain/gaps.h"

#include <utility>

namespace igt {
namespace {

constexpr int kMostStepsWeighed = 1 << 12;
constexpr int64_t kLongestLatencyNs = 1000000, kShortestStallNs = 2000000;

constexpr std::array<std::pair<const char*, const char*>, kIdleCauseCount> kCauseWords{{
    {"host_late", "the host was late to launch"},
    {"synchronisation", "a synchronisation"},
    {"allocation", "allocating or freeing"},
    {"blocking_copy", "a blocking copy"},
    {"compilation", "building or loading code"},
    {"collective", "waiting for other ranks in MPI"},
    {"other_stream", "waiting for another stream"},
    {"launch_latency", "launched work took time to start"},
    {"held_back", "launched work was held back"},
    {"unknown", "unknown: its launch was not recorded"},
}};

IdleCause cause_in(const Step& step, const StepTiming& timing) {
  switch (step.category) {
    case Category::kWait: return IdleCause::kSynchronisation;
    case Category::kAllocate: return IdleCause::kAllocation;
    case Category::kBuild: return IdleCause::kCompilation;
    case Category::kCopy:
      return timing.waits_for != kNoIndex || !step.traits.is_async ? IdleCause::kBlockingCopy
                                                                   : IdleCause::kHostLate;
    default: return IdleCause::kHostLate;
  }
}

// Since when the device had been busy with what the call waited for. Before that, the call was
// slow for a reason of its own, such as making the context.
int64_t waiting_since_ns(const Slice& slice, const Step& step, Index op) {
  for (int left = kMostStepsWeighed; slice.ops[op].start_ns > step.start_ns && left > 0; --left) {
    const OpTiming& timing = slice.timing.ops[op];
    if (timing.held_by == OpTiming::kHost || timing.held_by == OpTiming::kNone)
      return slice.ops[op].start_ns;
    op = timing.after[timing.held_by];
  }
  return step.start_ns;
}

// What the host did from `from_ns` until it made the launch.
GapBlame blame_host(const Slice& slice, Index launch, int64_t from_ns) {
  const int64_t length_ns = slice.steps[launch].start_ns - from_ns;
  std::array<int64_t, kIdleCauseCount> shares{}, longest{};
  std::array<Index, kIdleCauseCount> culprits{};
  int64_t& own_ns = shares[static_cast<size_t>(IdleCause::kHostLate)] = length_ns;
  Index i = slice.timing.steps[launch].after;
  int64_t next_ns = slice.steps[launch].start_ns;
  for (int weighed = 0; i != kNoIndex && weighed < kMostStepsWeighed; ++weighed) {
    const Step& step = slice.steps[i];
    const StepTiming& timing = slice.timing.steps[i];
    // One long stay in the host's own code is the cause, though a wait before it kept it in view.
    const int64_t stay_ns =
        std::exchange(next_ns, step.start_ns) - std::max(step.end_ns(), from_ns);
    if (stay_ns > std::max(kShortestStallNs, length_ns / 2)) return {IdleCause::kHostLate};
    if (step.end_ns() < from_ns) break;
    const auto cause = static_cast<size_t>(cause_in(step, timing));
    // A call that blocked while the device still worked kept the host from getting ahead.
    const int64_t inside_ns = step.end_ns() - std::max(step.start_ns, from_ns);
    const int64_t waited_ns =
        timing.waits_for != kNoIndex
            ? std::max<int64_t>(0, from_ns - waiting_since_ns(slice, step, timing.waits_for))
            : 0;
    const int64_t share_ns = std::min(own_ns, inside_ns + waited_ns);
    own_ns -= share_ns;
    shares[cause] += share_ns;
    if (share_ns > longest[cause])
      std::tie(longest[cause], culprits[cause]) = std::tie(share_ns, i);
    i = timing.after;
  }
  const auto most =
      static_cast<size_t>(std::max_element(shares.begin(), shares.end()) - shares.begin());
  const auto cause = static_cast<IdleCause>(most);
  return {cause, cause != IdleCause::kHostLate && longest[most] > 0 ? culprits[most] : kNoIndex};
}

}  // namespace

const char* name_of(IdleCause cause) { return kCauseWords.at(static_cast<size_t>(cause)).first; }
const char* phrase_for(IdleCause cause) {
  return kCauseWords.at(static_cast<size_t>(cause)).second;
}

GapBlame blame_for_gap(const Slice& slice, Index index) {
  const Op& op = slice.ops[index];
  const OpTiming& timing = slice.timing.ops[index];
  if (op.step == kNoIndex) return {};
  if (timing.held_by == OpTiming::kAcross) return {IdleCause::kOtherStream};
  const Step& step = slice.steps[op.step];
  const int64_t idle_from_ns = op.start_ns - op.idle_before_ns;
  const int64_t starting_ns = op.start_ns - std::max(step.start_ns, idle_from_ns);
  const bool slow_to_start = starting_ns - slice.launch_lag_ns > op.idle_before_ns / 2;
  if (timing.held_by == OpTiming::kHost && !slow_to_start) {
    return blame_host(slice, op.step, std::min(idle_from_ns, step.start_ns - slice.launch_lag_ns));
  }
  const bool still_in_call = step.end_ns() > idle_from_ns + op.idle_before_ns / 2;
  if (op.is_copy() && still_in_call) return {IdleCause::kBlockingCopy, op.step};
  if (op.start_ns - std::max(step.end_ns(), idle_from_ns) > kLongestLatencyNs)
    return {IdleCause::kHeldBack};
  return {IdleCause::kLaunchLatency, still_in_call ? op.step : kNoIndex};
}

}  // namespace igt
