#pragma once

#include <set>

#include "gpu/sensors/sample.h"

namespace igt {

// Turns one card's readings into samples and totals. It fills no gap with a guess.
class Meter {
 public:
  // Readings are meant to come every `step_ns`.
  Meter(const SensorFacts& facts, int64_t start_ns, int64_t step_ns);

  // `last`: no other follows. Adds a warning for each fault that is new.
  void add(int64_t time_ns, SensorReading reading, bool last, std::vector<std::string>& warnings);

  // Of the readings since the last sample; there must be one.
  PowerSample take_sample();

 private:
  static void drop_impossible_values(SensorReading& reading);
  void add_step(PowerStep step, PowerBasis basis);
  void add_state(int64_t length_ns, const Gauges& gauges);

  const std::string label_;
  const int64_t start_ns_;
  const int64_t reach_ns_;  // how far back one reading may speak for
  int64_t read_ns_, powered_ns_;
  std::set<std::string> faults_;
  PowerSample sample_;
  std::array<int64_t, kPowerBasisCount> basis_ns_{};
  Causes causes_ = 0;
  bool has_gap_ = false;
};

}  // namespace igt
