#pragma once

#include <deque>

#include "gpu/sensors/sample.h"
#include "present/render.h"

namespace igt {

// The latest samples of some cards, as curves of characters.
class LiveCurves {
 public:
  // The sensors must outlive it.
  explicit LiveCurves(const Sensors& sensors);

  // Samples that come faster than ten a second share a column.
  void add(const PowerSample& sample);

  // At most `height` lines, each narrower than the terminal. The less room, the fewer curves.
  std::vector<std::string> lines(const TextOptions& options, size_t height) const;

 private:
  struct Track {
    const SensorFacts* facts;
    std::deque<Gauges> columns = {};
    int64_t column_start_ns = 0;
    Usage usage = {};
    double column_start_j = 0;
    int64_t column_measured_ns = 0;  // Usage::measured_ns at that start
  };

  static std::vector<std::string> lines_of(const Track& track, const TextOptions& options,
                                           size_t height);

  std::vector<Track> tracks_;
};

}  // namespace igt
