// How long a launch typically takes, and how well that is known. See docs/diff.md.
#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "analysis/durations.h"

namespace igt {

// Of two independent ones. std::hypot would need glibc 2.35.
inline double joint_error(double a, double b) { return std::sqrt(a * a + b * b); }

struct Estimate {
  double typical_ns = 0;
  double error_ns = 0;  // its standard error
  double quick_ns = 0;  // of the quickest tenth, which other programs disturb the least
};

// A fair sample of a series of times, in bounded memory.
class TimeSample {
 public:
  // The first `warmup` count only where no other comes.
  void add(int64_t ns, int64_t warmup);

  int64_t count() const { return count_; }
  Estimate estimate() const;

 private:
  std::vector<int64_t> kept_;
  int64_t count_ = 0;
  std::minstd_rand random_;  // NOLINT(bugprone-random-generator-seed): a file gives one result
};

// The mean. With `drops_slowest`, one launch is left out for the warm-up.
Estimate estimate_from_sums(double count, double mean_ns, double stddev_ns, double min_ns,
                            double max_ns, bool drops_slowest);

// Of several runs, with the spread between them.
Estimate pooled(std::vector<Estimate> runs);

// Whether the change is more than noise accounts for. `share` is the threshold, as 0.1 for 10%.
bool stands_out(const Estimate& before, const Estimate& after, double share);

}  // namespace igt
