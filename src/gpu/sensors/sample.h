// What a recording of sensors gives.
#pragma once

#include <algorithm>

#include "base/saturate.h"
#include "gpu/sensors/sensor.h"

namespace igt {

// Some time, with the SM clock during it.
struct ClockedTime {
  int64_t time_ns = 0;
  double clocked_ns = 0, mhz_ns = 0;  // over the part in which the clock is known
  std::optional<double> lowest_mhz;

  void add(int64_t ns, std::optional<double> mhz) {
    add_to(time_ns, ns);
    if (!mhz) return;
    clocked_ns += static_cast<double>(ns);
    mhz_ns += *mhz * static_cast<double>(ns);
    lowest_mhz = std::min(*mhz, lowest_mhz.value_or(*mhz));
  }
  std::optional<double> mean_mhz() const {
    return clocked_ns > 0 ? std::optional(mhz_ns / clocked_ns) : std::nullopt;
  }
};

// A card since the recording began.
struct Usage {
  int64_t duration_ns = 0;
  int64_t samples = 0, samples_with_gaps = 0;
  int64_t measured_ns = 0;                // in which its power is known
  double energy_j = 0;                    // over that time
  PowerBasis basis = PowerBasis::kMeans;  // the worst that stands for over 1% of that time
  ByGauge<std::optional<double>> peaks;
  ClockedTime all;
  int64_t watched_ns = 0;  // in which its throttle reasons are known
  ClockedTime throttled;   // for any cause
  ByCause<ClockedTime> throttled_by{};
};

// One row of a recording. Plain data, so it can be written out as it is.
struct SampleRow {
  int64_t t_ns = 0;  // from the start of the recording
  int64_t calendar_ns = 0;
  Gauges gauges;  // power is the mean since the last row, and throttle has every cause seen since
  std::optional<double> peak_w, energy_j;
};

struct PowerSample {
  size_t sensor = 0;                 // its place among those sampled
  int64_t start_ns = 0, end_ns = 0;  // on the host's clock
  SampleRow row;
  std::vector<PowerStep> steps;
  Usage usage;
};

}  // namespace igt
