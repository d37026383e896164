#pragma once

#include <cmath>

namespace igt {

// The values that a control counter had in several launches of one kernel.
struct ControlRange {
  double lowest = INFINITY, highest = 0;

  // NaN, which stands for a counter that was not read, changes nothing.
  void add(double value) {
    lowest = std::fmin(lowest, value);
    highest = std::fmax(highest, value);
  }

  bool differs() const { return highest > 1.02 * lowest; }
};

}  // namespace igt
