#include "analysis/explain/explanation.h"

#include "analysis/summary/device_totals.h"
#include "analysis/summary/summarizer.h"
#include "base/error.h"

namespace igt {
namespace {

constexpr size_t kLinkCap = 1 << 16, kLongestLinkName = 4096;

void keep_longest(std::vector<Gap>& gaps, size_t most) {
  std::stable_sort(gaps.begin(), gaps.end(),
                   [](const Gap& a, const Gap& b) { return a.duration_ns > b.duration_ns; });
  if (gaps.size() > most) gaps.erase(gaps.begin() + static_cast<ptrdiff_t>(most), gaps.end());
}

void merge_findings(Findings& findings, const Findings& more) {
  findings.resize(std::max(findings.size(), more.size()));
  for (size_t i = 0; i < more.size(); ++i) findings[i].merge(more[i]);
}

class Explainer {
 public:
  Explainer(Trace& trace, const Summary& summary, size_t gaps_kept)
      : trace_(trace),
        gaps_kept_(gaps_kept),
        catalog_(trace.catalog()),
        iterations_(catalog_, summary),
        knows_idle_(summary.why_idle_is_unknown().empty()) {}

  void read(bool applies_rules) {
    const auto splits = for_each_slice(trace_, [&](Slice& slice) {
      find_dependencies(slice);
      const HostRanges ranges(slice);
      host_.load(slice);
      slice.host = &host_;
      const std::vector<IdleCause> causes = blame_gaps(slice, ranges);
      iterations_.add(slice, causes);
      follow_path(slice, ranges);
      if (applies_rules && knows_idle_) judge(slice, causes);
    });
    for (const auto& [device, split] : splits) devices_[device].split = split;
  }

  const IterationFinder& iterations() const { return iterations_; }

  Explanation result() {
    for (const auto& [device, time] : devices_)
      result_.devices[device_key(catalog_, device)] = time;
    for (const auto& [key, time] : links_) {
      const std::string name =
          catalog_.name(static_cast<uint32_t>(key)).substr(0, kLongestLinkName);
      result_.critical_path[{static_cast<PathPart>(key >> 32), name}].merge(time);
    }
    keep_longest(result_.longest_gaps, gaps_kept_);
    result_.host_in_gaps = host_.totals();
    result_.steady = steady_.result();
    if (!result_.steady) std::swap(result_.findings, result_.findings_outside);
    result_.judged_ns = result_.steady ? result_.steady->iterations.time_ns : result_.span_ns;
    if (auto found = iterations_.result()) {
      found->file = trace_.name();
      result_.iterations.push_back(std::move(*found));
    }
    return std::move(result_);
  }

 private:
  // That of the call at fault, or else the one in which the host spent most of the gap.
  std::string range_of_gap(const Slice& slice, const HostRanges& ranges, const Op& op,
                           const GapBlame& blame) const {
    if (is_in_host_code(blame.cause) && op.step != kNoIndex) {
      const auto times = ranges.before(op.step, op.start_ns - op.idle_before_ns);
      const auto most = std::max_element(times.begin(), times.end(),
                                         [](auto& a, auto& b) { return a.second < b.second; });
      if (most != times.end()) return catalog_.name(most->first);
    }
    const Scope* scope =
        catalog_.find_scope(blame.step != kNoIndex ? slice.steps[blame.step].scope : op.scope);
    return scope != nullptr ? catalog_.name(scope->name) : "";
  }

  std::vector<IdleCause> blame_gaps(const Slice& slice, const HostRanges& ranges) {
    std::vector<IdleCause> causes(slice.ops.size(), IdleCause::kUnknown);
    for (size_t i = 0; i < causes.size() && knows_idle_; ++i) {
      const Op& op = slice.ops[i];
      const int64_t gap_ns = op.idle_before_ns;
      if (gap_ns == 0) continue;
      GapBlame blame = blame_for_gap(slice, static_cast<Index>(i));
      if (blame.cause <= IdleCause::kSynchronisation &&
          ranges.waits_for_ranks(op.step, op.start_ns - gap_ns))
        blame = {IdleCause::kCollective};
      causes[i] = blame.cause;
      devices_[op.device].idle[static_cast<size_t>(blame.cause)].merge({1, gap_ns, gap_ns});
      auto& longest = result_.longest_gaps;
      if (gap_ns <= gap_to_beat_ns_) continue;
      const Step* call = blame.step != kNoIndex ? &slice.steps[blame.step] : nullptr;
      longest.push_back({op.start_ns - gap_ns - catalog_.origin_ns(), gap_ns, blame.cause,
                         trace_.name(), device_key(catalog_, op.device).name,
                         call != nullptr ? catalog_.name(call->name) : "", catalog_.name(op.name),
                         range_of_gap(slice, ranges, op, blame), host_.during(slice, op),
                         op.device});
      if (longest.size() < 2 * gaps_kept_) continue;
      keep_longest(longest, gaps_kept_);
      gap_to_beat_ns_ = longest.back().duration_ns;
    }
    return causes;
  }

  static void apply_rules_to(Slice& slice, int64_t from_ns, int64_t to_ns, bool is_steady,
                             Findings& findings) {
    if (slice.ops.empty() || from_ns > slice.ops.back().start_ns ||
        to_ns <= slice.ops.front().start_ns)
      return;
    std::optional<Slice> part;
    if (slice.ops.front().start_ns < from_ns || slice.ops.back().start_ns >= to_ns)
      find_dependencies(part.emplace(part_of(slice, from_ns, to_ns)));
    (part ? *part : slice).is_steady = is_steady;
    apply_rules(part ? *part : slice, findings);
  }

  // The rules look at the steady state, or at the whole of a run that has none. What a framework
  // does outside it is its own business, but another program's loop may be only a part of its job.
  void judge(Slice& slice, const std::vector<IdleCause>& causes) {
    const Stretches steady = steady_.find(slice, iterations_);
    steady_.add_totals(slice, steady, causes);
    has_steady_state_ |= !steady.empty();
    for (const auto& [from_ns, to_ns] : steady)
      apply_rules_to(slice, from_ns, to_ns, true, result_.findings);
    if (steady.empty()) {
      apply_rules(slice, result_.findings_outside);
    } else if (slice.framework == Framework::kNone) {
      apply_rules_to(slice, INT64_MIN, steady_.loop().first, false, result_.findings_outside);
      apply_rules_to(slice, steady_.loop().second, INT64_MAX, false, result_.findings_outside);
    }
    slice.is_steady = false;
    for (size_t i = 0; i < causes.size(); ++i) {
      const Op& op = slice.ops[i];
      const auto holds_it = [&](const auto& part) {
        return op.start_ns > part.first && op.start_ns <= part.second;
      };
      const bool counts = !has_steady_state_ || std::any_of(steady.begin(), steady.end(), holds_it);
      if (op.idle_before_ns > 0)
        host_.count(slice, op, counts && causes[i] == IdleCause::kHostLate);
    }
  }

  void follow_path(const Slice& slice, const HostRanges& ranges) {
    if (!slice.ops.empty() && knows_idle_) {
      const int64_t from_ns = path_end_ns_.value_or(slice.ops.front().start_ns);
      path_end_ns_ = walk_critical_path(
          slice, ranges, from_ns, [&](PathPart part, NameId name, int64_t time_ns) {
            const uint64_t high = static_cast<uint64_t>(part) << 32;
            const bool fits = links_.size() < kLinkCap || links_.count(high | name) != 0;
            links_[high | (fits ? name : kOtherName)].merge({1, time_ns, time_ns});
          });
      add_to(result_.span_ns, *path_end_ns_ - from_ns);
    }
    if (slice.ends_run) path_end_ns_.reset();
  }

  Trace& trace_;
  const size_t gaps_kept_;
  int64_t gap_to_beat_ns_ = 0;
  const Catalog& catalog_;
  IterationFinder iterations_;
  HostActivity host_{trace_};
  SteadyFinder steady_{catalog_};
  bool has_steady_state_ = false;
  const bool knows_idle_;
  std::map<uint32_t, DeviceTime> devices_;
  std::unordered_map<uint64_t, CountedTime> links_;  // by part and name
  std::optional<int64_t> path_end_ns_;
  Explanation result_;
};

}  // namespace

void Explanation::merge(const Explanation& other) {
  if (absent_because.empty()) absent_because = other.absent_because;
  add_to(span_ns, other.span_ns);
  for (const auto& [key, time] : other.devices) {
    devices[key].split.merge(time.split);
    for (size_t cause = 0; cause < kIdleCauseCount; ++cause)
      devices[key].idle[cause].merge(time.idle[cause]);
  }
  longest_gaps.insert(longest_gaps.end(), other.longest_gaps.begin(), other.longest_gaps.end());
  keep_longest(longest_gaps, kGapsInReport);
  for (const auto& [place, line] : other.host_in_gaps) host_in_gaps[place].merge(line);
  for (const auto& [key, time] : other.critical_path) critical_path[key].merge(time);
  iterations.insert(iterations.end(), other.iterations.begin(), other.iterations.end());
  if (other.steady) (steady ? *steady : steady.emplace()).merge(*other.steady);
  add_to(judged_ns, other.judged_ns);
  merge_findings(findings, other.findings);
  merge_findings(findings_outside, other.findings_outside);
}

Explanation too_large_to_explain() {
  Explanation none;
  none.absent_because = "it has over 500,000 launches; --explain takes the time for it";
  return none;
}

Explanation explain(Trace& trace, const Summary& summary, bool at_any_size, size_t gaps_kept) {
  if (!at_any_size && summary.launches() > kLaunchesExplainedUnasked) return too_large_to_explain();
  try {
    Explainer explainer(trace, summary, gaps_kept);
    explainer.read(true);
    return explainer.result();
  } catch (const Error& error) {
    Explanation none;
    none.absent_because = error.what();
    return none;
  }
}

void select_iterations(Trace& trace, int64_t first, int64_t last, Narrowing& narrowing) {
  Explainer explainer(trace, summarize(trace, {}), 1);
  explainer.read(false);
  explainer.iterations().select(first, last, narrowing);
}

}  // namespace igt
