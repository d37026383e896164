#pragma once

#include <algorithm>
#include <cmath>

#include "base/clock.h"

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

// The control counter sees only the launches that were measured. One that takes much more or less
// time than those did other work.
inline bool times_differ(double a_ns, double b_ns) {
  return std::max(a_ns, b_ns) > 1.5 * std::min(a_ns, b_ns) + 5 * kMicrosecond;
}

}  // namespace igt
