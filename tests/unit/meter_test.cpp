#include "record/power/meter.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/unicode.h"
#include "gpu/sensors/energy_counter.h"
#include "present/live_curves.h"
#include "record/power/deadlines.h"
#include "unit/property.h"

namespace igt {
namespace {

constexpr int64_t kStepNs = 200 * kMillisecond;

SensorReading of_power(std::optional<double> watts) {
  SensorReading reading;
  reading.gauges[Gauge::kPower] = watts;
  return reading;
}

TEST(Deadlines, late_readings_move_no_later_deadline) {
  for_all([] {
    const int64_t interval_ns = any_between(1, 5 * kSecond);
    const int64_t duration_ns = any_between(1, 30 * interval_ns);
    const Deadlines deadlines(interval_ns, duration_ns);
    int64_t rows = 0;
    for (int64_t t_ns = 0; !deadlines.is_over(t_ns);) {
      const int64_t next_ns = deadlines.next_after(t_ns);
      HOLDS(next_ns > t_ns && next_ns - t_ns <= kSecond + 5);
      if (deadlines.rows_by(next_ns) > deadlines.rows_by(t_ns))
        HOLDS(next_ns == std::min(++rows * interval_ns, duration_ns));
      t_ns = next_ns + any_between(0, deadlines.next_after(next_ns) > next_ns
                                          ? deadlines.next_after(next_ns) - next_ns - 1
                                          : 0);
    }
    HOLDS(rows == (duration_ns + interval_ns - 1) / interval_ns);
  });
}

TEST(Meter, energy_is_that_of_the_time_with_a_reading_and_rows_add_up_to_it) {
  for_all([] {
    Meter meter(SensorFacts(), 0, kStepNs);
    std::vector<std::string> warnings;
    double joules = 0, of_rows = 0;
    int64_t measured_ns = 0;
    Usage usage;
    const int64_t count = any_between(1, 40);
    for (int64_t i = 1, time_ns = 0; i <= count; ++i) {
      const int64_t length_ns = any_between(1, 2 * kStepNs);
      const auto watts = static_cast<double>(any_between(-100, 700));  // below zero is a fault
      meter.add(time_ns += length_ns, of_power(watts), i == count, warnings);
      joules += std::max(0.0, watts) * static_cast<double>(length_ns) / 1e9;
      measured_ns += watts >= 0 ? length_ns : 0;
      if (i < count && any_index(2) == 0) continue;
      const PowerSample sample = meter.take_sample();
      of_rows += sample.row.gauges[Gauge::kPower].value_or(0) *
                 static_cast<double>(sample.usage.measured_ns - usage.measured_ns) / 1e9;
      usage = sample.usage;
    }
    HOLDS(usage.measured_ns == measured_ns);
    HOLDS(std::abs(usage.energy_j - joules) < 1e-6 && std::abs(of_rows - joules) < 1e-6);
    HOLDS(warnings.size() == (measured_ns < usage.duration_ns ? 1 : 0));
  });
}

TEST(Meter, steps_that_come_twice_count_once) {
  Meter meter(SensorFacts(), 0, kStepNs);
  std::vector<std::string> warnings;
  SensorReading reading = of_power(999);
  reading.steps = {{0, kSecond, 100}, {0, kSecond, 100}, {kSecond / 2, 2 * kSecond, 300}};
  meter.add(2 * kSecond, reading, false, warnings);
  const PowerSample sample = meter.take_sample();
  EXPECT_EQ(sample.usage.energy_j, 400);
  EXPECT_EQ(sample.row.gauges[Gauge::kPower], 200);
  EXPECT_EQ(sample.row.peak_w, 300);
}

TEST(Meter, a_row_has_every_cause_since_the_last) {
  Meter meter(SensorFacts(), 0, kStepNs);
  std::vector<std::string> warnings;
  const auto add = [&](int64_t step, Causes causes) {
    SensorReading reading;
    reading.gauges[Gauge::kThrottle] = causes;
    meter.add(step * kStepNs, reading, false, warnings);
  };
  add(1, bit_of(Cause::kThermal));
  add(2, 0);
  EXPECT_EQ(meter.take_sample().row.gauges.causes(), bit_of(Cause::kThermal));
  add(3, 0);
  const PowerSample sample = meter.take_sample();
  EXPECT_EQ(sample.row.gauges.causes(), 0);
  EXPECT_EQ(sample.usage.throttled.time_ns, kStepNs);
}

TEST(EnergyCounter, one_that_wraps_loses_only_the_steps_in_which_it_does) {
  for_all([] {
    const int64_t range = any_between(1000, 5000);
    EnergyCounter counter;
    std::vector<std::string> faults;
    int64_t joules = any_between(0, range - 1), kept = 0;
    size_t wraps = 0;
    double counted = 0;
    counter.add(0, static_cast<double>(joules), kMostWatts, faults);
    for (int64_t second = 1; second < 30; ++second) {
      const int64_t gain = any_between(0, 700);
      const bool wrapped = joules + gain >= range;
      joules = (joules + gain) % range;
      wraps += wrapped ? 1 : 0;
      kept += wrapped ? 0 : gain;
      if (const auto step =
              counter.add(second * kSecond, static_cast<double>(joules), kMostWatts, faults))
        counted += step->joules();
    }
    HOLDS(std::abs(counted - static_cast<double>(kept)) < 1e-6);
    HOLDS(faults.size() == wraps && counter.broken() == (wraps > 0));
  });
}

struct SilentSensor : Sensor {
  SensorReading read(int64_t /*time_ns*/) override { return {}; }
};

TEST(LiveCurves, they_fit_any_terminal_whatever_the_name_and_the_values) {
  for_all([] {
    Sensors sensors(any_between(1, 4));
    for (auto& sensor : sensors)
      (sensor = std::make_shared<SilentSensor>())->facts.name = any_text();
    LiveCurves curves(sensors);
    Meter meter(SensorFacts(), 0, kStepNs);
    std::vector<std::string> warnings;
    for (int64_t i = 1, count = any_between(0, 12); i <= count; ++i) {
      SensorReading reading;
      for (auto& value : reading.gauges.each) value = static_cast<double>(any_of_width(18) - 1);
      meter.add(i * kStepNs, reading, false, warnings);
      PowerSample sample = meter.take_sample();
      sample.sensor = any_index(sensors.size());
      curves.add(sample);
    }
    const size_t width = any_index(120), height = any_index(30);
    const auto lines = curves.lines({width}, height);
    HOLDS(lines.size() <= height);
    for (const std::string& line : lines)
      HOLDS(display_width(line) < width && printable(line) == line);
  });
}

}  // namespace
}  // namespace igt
