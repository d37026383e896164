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

  // Of all its times, the slow ones too. The slowest is left out where it `is_stall`.
  Estimate mean(bool is_stall) const;

  // By how much the slowest exceeds the mean of the others.
  double longest_stall_ns() const;

 private:
  std::vector<int64_t> kept_;
  Durations counted_;
  int64_t count_ = 0, quickest_ns_ = INT64_MAX;
  std::minstd_rand random_;  // NOLINT(bugprone-random-generator-seed): a file gives one result
};

// A series of times in their order, as the sums of a bounded number of equal blocks.
class TimeSequence {
 public:
  void add(int64_t ns);

  // The standard error of the difference of the two totals, from pairing each block with the
  // other's. Launches that differ by design then add no noise. Nothing unless they are equally
  // long.
  std::optional<double> paired_error_ns(const TimeSequence& other) const;

 private:
  std::vector<double> sums_;
  int64_t count_ = 0, block_size_ = 1;
};

// The mean. With `drops_slowest`, one launch is left out for the warm-up.
Estimate estimate_from_sums(double count, double mean_ns, double stddev_ns, double min_ns,
                            double max_ns, bool drops_slowest);

// Of several runs, with the spread between them.
Estimate pooled(std::vector<Estimate> runs);

// Whether the change is more than noise accounts for. `share` is the threshold, as 0.1 for 10%.
bool stands_out(const Estimate& before, const Estimate& after, double share);

// The same for the sums of all launches, whose difference has that standard error.
bool total_stands_out(const Estimate& before, const Estimate& after, double error_ns, double share);

}  // namespace igt
