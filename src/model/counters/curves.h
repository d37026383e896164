#pragma once

#include "model/counters/device_plan.h"
#include "model/recording.h"

namespace igt {

// Turns the samples of one device into points of curves, one for each metric that is a rate or a
// share. Idle stretches become single points.
class Curves {
 public:
  // Samples are joined into points of `step_ns`. With none, points start as fine as the samples
  // and grow coarser, which bounds the size of a long trace.
  Curves(Recording& recording, const DevicePlan& plan, std::optional<int64_t> step_ns);

  // `counts` has each recipe's numerator and denominator.
  void add(int64_t start_ns, int64_t end_ns, bool busy, const std::vector<double>& counts);
  void store();

 private:
  Recording& recording_;
  const DevicePlan& plan_;
  const std::optional<int64_t> chosen_step_ns_;
  std::vector<size_t> drawn_;  // recipes
  std::vector<double> sums_;
  int64_t start_ns_ = 0, end_ns_ = 0;
  bool busy_ = false;
  int64_t points_ = 0;
};

}  // namespace igt
