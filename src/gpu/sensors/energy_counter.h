#pragma once

#include <utility>

#include "gpu/sensors/sensor.h"

namespace igt {

// A card can pass its limit for a moment, but not tenfold.
inline double most_watts_under(std::optional<double> limit_w) {
  return limit_w >= 1.0 ? std::min(kMostWatts, 10 * *limit_w) : kMostWatts;
}

// Turns the readings of an energy counter into power. sysfs does not say where a counter wraps, so
// the stretch in which it goes back is left out, not guessed.
class EnergyCounter {
 public:
  // Nothing for the first reading, for one that is no different, and for one that cannot be right.
  std::optional<PowerStep> add(int64_t time_ns, double joules, double most_watts,
                               std::vector<std::string>& faults) {
    if (last_ && (joules == last_->joules || time_ns <= last_->time_ns)) return std::nullopt;
    const auto before = std::exchange(last_, Point{time_ns, joules});
    if (!before) return std::nullopt;
    const double seconds = static_cast<double>(time_ns - before->time_ns) / 1e9;
    const double watts = (joules - before->joules) / seconds;
    if (watts > 0 && watts <= most_watts) return PowerStep{before->time_ns, time_ns, watts};
    faults.emplace_back(watts < 0 ? "its energy counter wrapped or was reset"
                                  : "its energy counter jumped");
    broken_ = true;
    return std::nullopt;
  }

  // The next reading starts afresh.
  void interrupt() { last_.reset(); }

  // A difference of two readings may be wrong.
  bool broken() const { return broken_; }

 private:
  struct Point {
    int64_t time_ns;
    double joules;
  };

  std::optional<Point> last_;
  bool broken_ = false;
};

}  // namespace igt
