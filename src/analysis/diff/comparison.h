#pragma once

#include "analysis/diff/side.h"
#include "base/pattern.h"

namespace igt {

struct GateOptions {
  double threshold_pct = 10;
  std::vector<std::pair<std::string, double>>
      thresholds;            // by glob; the longest that matches counts
  double min_share_pct = 1;  // of the device's time, for a change to matter
  int64_t warmup = 1;
  std::set<Subject> gated{Subject::kKernel};
  std::optional<Pattern> kernels;  // only these are compared
};

constexpr double kLeastChangeNs = 250;  // of one launch; timers are little finer

enum class Outcome : uint8_t {
  kSame,
  kSlower,
  kFaster,
  kNoise,
  kTooSmall,
  kAdded,
  kRemoved,
  kNone
};

// It points into the two sides.
struct Difference {
  struct Figures {
    const Series* series = nullptr;  // null where that side lacks it
    double calls = 0, total_ns = 0;  // in a run
    Estimate estimate;
  };

  const SubjectKey* key = nullptr;
  Figures before, after;
  Outcome verdict = Outcome::kSame;
  std::optional<double> change_pct;
  double extra_ns = 0;  // in a run
  double threshold_pct = 0;
  bool counts_calls = false;  // it is launched more or less often in a run that is otherwise alike
  bool is_gated = false;

  bool is_in_both() const { return before.series != nullptr && after.series != nullptr; }
  bool fails() const { return is_gated && verdict == Outcome::kSlower; }
};

struct Diff {
  std::vector<Difference> changes;  // the largest first
  std::optional<Difference> total;  // of kernel time; its estimates are of a whole run
  std::vector<std::string> warnings;
  std::string undecided_because;  // a run failed, or too little was compared to pass

  bool fails() const;
  bool is_undecided() const { return !undecided_because.empty(); }
  bool passes() const { return !fails() && !is_undecided(); }
};

// Throws where a side has nothing to compare.
Diff compare(const Side& base, const Side& next, const GateOptions& options);

// The igt.diff/1 report. It points into its arguments.
Report make_diff_report(const Diff& diff, const Side& base, const Side& next,
                        const GateOptions& options, size_t top);

// Only what a gate needs to say, for the report of igt prof.
void add_gate_result(Report& report, const Diff& diff, const Side& base);

}  // namespace igt
