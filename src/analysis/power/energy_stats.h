// What igt prof --power adds to a summary, in forms that add up across runs and files.
#pragma once

#include <string>

#include "gpu/sensors/sample.h"

namespace igt {

struct CardStats {
  Usage usage;
  std::string covers;
  double idle_j = 0, idle_ns = 0;  // of the readings just before and after work

  std::optional<double> idle_w() const {
    return idle_ns > 0 ? std::optional(idle_j / idle_ns * 1e9) : std::nullopt;
  }
  void merge(const CardStats& other);
};

// Of a kernel, a transfer, or the work that a range launched.
struct EnergyStats {
  double total_j = 0, idle_j = 0;  // in measured_ns: the card's, and the part that idling takes
  bool knows_idle = true;
  double busy_ns = 0;
  double work_ns = 0, measured_ns = 0, mixed_ns = 0;  // as in EnergyShare

  // For all of work_ns. Nothing where none of it was measured.
  std::optional<double> scaled(double amount) const {
    if (measured_ns <= 0) return std::nullopt;
    return amount * work_ns / measured_ns;
  }
  void merge(const EnergyStats& other);
};

struct ThrottleStats {
  struct Launches {
    double count = 0, time_ns = 0;
    double clocked_ns = 0, mhz_ns = 0;

    void merge(const Launches& other);
  };
  Launches free, throttled;
  Causes causes = 0;

  // The throttled launches that have free ones of their shape: their time, and what it would be at
  // the pace of those.
  double compared_ns = 0, unthrottled_ns = 0;

  void merge(const ThrottleStats& other);
};

// A kernel's total time against its mean clock, over the runs of --repeat.
struct ClockSpread {
  int64_t runs = 0;
  double lowest_mhz = 0, highest_mhz = 0;

  void add(double time_ns, double mhz);

  // The share of the variance of the time that the clock accounts for. A kernel can slow no more
  // than its clock does, which keeps two or three runs from fitting by chance.
  double explained() const;

 private:
  // Of the logarithms of the time and of the clock's period.
  double mean_time_ = 0, mean_period_ = 0;
  double time_squares_ = 0, period_squares_ = 0, products_ = 0;
};

}  // namespace igt
