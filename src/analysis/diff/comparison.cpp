#include "analysis/diff/comparison.h"

#include <fnmatch.h>

#include <cmath>

#include "analysis/diff/total.h"
#include "analysis/rules/advice.h"
#include "base/cpp_names.h"
#include "base/error.h"
#include "base/strings.h"

namespace igt {
namespace {

std::string listed(const std::set<std::string>& names) {
  return join({names.begin(), names.end()}, ", ");
}

Difference::Figures figures_of(const Side& side, const SubjectKey& key) {
  const auto found = side.series.find(key);
  if (found == side.series.end()) return {};
  Difference::Figures figures{&found->second, 0, 0, {}};
  for (const Measured& run : found->second.runs) {
    figures.calls += run.calls / static_cast<double>(side.runs);
    figures.total_ns += run.total_ns / static_cast<double>(side.runs);
  }
  return figures;
}

void estimate(Difference& change) {
  for (const auto basis : {&Measured::by_shape, &Measured::median, &Measured::mean}) {
    bool all_have_it = true;
    for (Difference::Figures* side : {&change.before, &change.after}) {
      if (side->series == nullptr) continue;
      std::vector<Estimate> runs;
      for (const Measured& run : side->series->runs) {
        all_have_it &= (run.*basis).has_value();
        runs.push_back((run.*basis).value_or(Estimate()));
      }
      side->estimate = pooled(std::move(runs));
    }
    if (all_have_it) return;
  }
}

// Where most kernels ran as often as before, one that runs more often is no sign of a longer run.
// Nor is it where loops that take a third of the time did.
bool are_equally_long(const std::vector<Difference>& changes) {
  constexpr double kLeastCallsInALoop = 8;
  int64_t balance = 0;
  double all_ns = 0, equal_loops_ns = 0;
  for (const Difference& change : changes) {
    if (change.key->first != Subject::kKernel || !change.is_in_both()) continue;
    const bool is_equal = std::abs(change.before.calls - change.after.calls) < 0.01;
    balance += is_equal ? 1 : -2;
    all_ns += change.before.total_ns;
    if (is_equal && change.before.calls >= kLeastCallsInALoop)
      equal_loops_ns += change.before.total_ns;
  }
  return balance > 0 || 3 * equal_loops_ns > all_ns;
}

// What a run spent in kernels that were not compared, since --top cut one of the reports.
double uncompared_ns(const Side& side, const Difference::Figures& compared) {
  double all_ns = side.unlisted_ns;
  for (const auto& [key, series] : side.series) {
    if (key.first != Subject::kKernel) continue;
    for (const Measured& run : series.runs) all_ns += run.total_ns;
  }
  return all_ns / static_cast<double>(side.runs) - compared.total_ns;
}

bool may_hide_a_regression(const Difference& total, const Side& base, const Side& next) {
  if (!total.is_gated || (base.unlisted_ns == 0 && next.unlisted_ns == 0)) return false;
  const double base_ns = total.before.estimate.typical_ns;
  const double before_ns = uncompared_ns(base, total.before) * base_ns / total.before.total_ns;
  return 100 * (total.extra_ns + uncompared_ns(next, total.after) - before_ns) >
         total.threshold_pct * (base_ns + before_ns);
}

// Null where the gate saw all that it should.
const char* why_undecided(const Diff& diff, const Side& base, const Side& next,
                          const GateOptions& options) {
  if (diff.total && !options.kernels && may_hide_a_regression(*diff.total, base, next)) {
    return "Kernel time rose in kernels that a report leaves out, so the gate cannot pass. Write "
           "it without --top";
  }
  bool has_pair = diff.total && diff.total->is_gated, has_loss = false;
  for (const Difference& change : diff.changes) {
    if (!change.is_gated) continue;
    has_pair |= change.is_in_both();
    has_loss |= (change.before.series == nullptr && !base.is_complete) ||
                (change.after.series == nullptr && !next.is_complete);
  }
  if (!has_pair) return "The two have no name in common, so the gate had nothing to judge";
  return has_loss ? "An incomplete file lacks names that the other has, so the gate cannot pass. "
                    "Record it again"
                  : nullptr;
}

class Judge {
 public:
  Judge(const GateOptions& options, const std::vector<Difference>& changes, bool equally_long)
      : options_(options), equally_long_(equally_long) {
    for (const Difference& change : changes) {
      if (change.key->first == Subject::kKernel)
        whole_ns_ += change.after.calls * change.after.estimate.typical_ns;
    }
  }

  void judge(Difference& change) {
    change.threshold_pct = threshold_for(change.key->second);
    change.is_gated = options_.gated.count(change.key->first) != 0;
    if (!change.is_in_both()) {
      change.verdict = change.after.series != nullptr ? Outcome::kAdded : Outcome::kRemoved;
      change.extra_ns = change.after.total_ns - change.before.total_ns;
      return;
    }
    const Estimate& before = change.before.estimate;
    Estimate after = change.after.estimate;
    change.counts_calls =
        equally_long_ && std::abs(change.before.calls - change.after.calls) >= 0.01;
    const double more = change.counts_calls ? change.after.calls / change.before.calls : 1;
    after = {after.typical_ns * more, after.error_ns * more, after.quick_ns * more};
    const double calls = change.after.calls / more,
                 difference_ns = after.typical_ns - before.typical_ns;
    change.extra_ns = difference_ns * calls;
    if (before.typical_ns > 0) change.change_pct = 100 * difference_ns / before.typical_ns;
    if (100 * std::abs(difference_ns) <= change.threshold_pct * before.typical_ns) return;

    const double own_ns = std::max(before.typical_ns, after.typical_ns) * calls;
    if (std::abs(difference_ns) < kLeastChangeNs ||
        100 * own_ns < options_.min_share_pct * whole_ns_) {
      change.verdict = Outcome::kTooSmall;
    } else if (!stands_out(before, after, change.threshold_pct / 100)) {
      change.verdict = Outcome::kNoise;
    } else {
      change.verdict = difference_ns > 0 ? Outcome::kSlower : Outcome::kFaster;
    }
  }

  void warn_of_unused_thresholds(std::vector<std::string>& warnings) const {
    for (const auto& [glob, percent] : options_.thresholds) {
      if (used_.count(glob) == 0)
        warnings.push_back("The threshold for '" + glob + "' matches no name. It may have * in it");
    }
  }

 private:
  double threshold_for(const std::string& name) {
    constexpr size_t kLongestMatched = 4096;
    const std::string plain = plain_name(name).substr(0, kLongestMatched),
                      start = name.substr(0, kLongestMatched);
    std::pair<size_t, double> best{0, options_.threshold_pct};
    for (const auto& [glob, percent] : options_.thresholds) {
      if (glob != name && fnmatch(glob.c_str(), plain.c_str(), 0) != 0 &&
          fnmatch(glob.c_str(), start.c_str(), 0) != 0)
        continue;
      used_.insert(glob);
      if (glob.size() >= best.first) best = {glob.size(), percent};
    }
    return best.second;
  }

  const GateOptions& options_;
  const bool equally_long_;
  double whole_ns_ = 0;
  std::set<std::string> used_;
};

// A run that failed did other work, so its times are shown and not judged.
void withhold_verdicts(Diff& diff, const std::string& failure) {
  for (Difference& change : diff.changes) {
    if (change.is_in_both()) change.verdict = Outcome::kNone;
  }
  if (diff.total) diff.total->verdict = Outcome::kNone;
  diff.undecided_because = failure + ", so the gate cannot pass";
  diff.warnings.insert(diff.warnings.begin(), diff.undecided_because);
}

}  // namespace

bool Diff::fails() const {
  return (total && total->fails()) ||
         std::any_of(changes.begin(), changes.end(),
                     [](const Difference& change) { return change.fails(); });
}

Diff compare(const Side& base, const Side& next, const GateOptions& options) {
  Diff diff;
  const std::string& failure = !next.failure.empty() ? next.failure : base.failure;
  for (const Side* side : {&base, &next}) {
    const Side& other = side == &base ? next : base;
    bool has_any = false;
    for (const auto& [key, series] : side->series) {
      if (key.first == Subject::kKernel && options.kernels &&
          !options.kernels->found_in(key.second))
        continue;
      has_any |= options.gated.count(key.first) != 0;
      const bool in_other = other.series.count(key) != 0;
      if (in_other ? side == &next : !other.lists_all) continue;
      Difference& change = diff.changes.emplace_back();
      change.key = &key;
      change.before = figures_of(base, key);
      change.after = figures_of(next, key);
      estimate(change);
    }
    if (!has_any && failure.empty()) {
      throw Error("'" + side->files.front() + "' has nothing to compare: " +
                      (options.kernels                              ? "no kernel matches --kernel"
                       : options.gated.count(Subject::kKernel) != 0 ? "no kernel has a time"
                                                                    : "none of what --gate names"),
                  "'igt report' shows what a trace holds.");
    }
    diff.warnings.insert(diff.warnings.end(), side->warnings.begin(), side->warnings.end());
  }
  const bool equally_long = are_equally_long(diff.changes);
  Judge judge(options, diff.changes, equally_long);
  for (Difference& change : diff.changes) judge.judge(change);
  diff.total = judge_total(diff.changes, equally_long, options);
  judge.warn_of_unused_thresholds(diff.warnings);
  std::stable_sort(diff.changes.begin(), diff.changes.end(),
                   [](const Difference& a, const Difference& b) {
                     return std::max(a.before.total_ns, a.after.total_ns) >
                            std::max(b.before.total_ns, b.after.total_ns);
                   });
  if (base.devices != next.devices && !base.devices.empty() && !next.devices.empty()) {
    diff.warnings.push_back(
        "The devices differ, so a change may not be the code's: " + listed(base.devices) +
        " in the base, and " + listed(next.devices) + " now");
  }
  if (!failure.empty()) {
    withhold_verdicts(diff, failure);
  } else if (const char* reason = why_undecided(diff, base, next, options)) {
    diff.warnings.emplace_back(reason);
    if (!diff.fails()) diff.undecided_because = reason;
  }
  return diff;
}

}  // namespace igt
