#include "model/energy_ledger.h"

#include <gtest/gtest.h>

#include <cmath>

#include "analysis/power/energy_stats.h"
#include "base/clock.h"
#include "unit/property.h"
#include "unit/trace_builder.h"

namespace igt {
namespace {

// Times are in milliseconds, and a reading has twenty.
struct Bench {
  void draw(int64_t from, int64_t to, double watts) {
    for (int64_t start = from; start < to; start += 20)
      ledger.add(PowerStep{start * kMillisecond, (start + 20) * kMillisecond, watts});
  }

  void run(uint32_t name, int64_t from, int64_t to) {
    ledger.add(kernel_at(from * kMillisecond, (to - from) * kMillisecond, name),
               from * kMillisecond);
  }

  void clock(int64_t time, double mhz, Causes causes) {
    Gauges gauges;
    gauges[Gauge::kSmClock] = mhz;
    gauges[Gauge::kThrottle] = causes;
    ledger.add(time * kMillisecond, gauges);
  }

  // The idle readings are under the name 0.
  std::map<uint32_t, EnergyShare> shares() {
    ledger.settle_all();
    std::map<uint32_t, EnergyShare> by_name;
    for (const EnergyShare& share : ledger.take().shares) by_name[share.name] = share;
    return by_name;
  }

  EnergyLedger ledger{2000};
};

TEST(EnergyLedger, long_phases_get_their_own_power_and_a_shared_reading_is_marked) {
  Bench bench;
  bench.draw(1000, 2000, 500);
  bench.draw(2000, 2020, 400);
  bench.draw(2020, 3000, 300);
  bench.run(1, 1000, 2010);
  bench.run(2, 2010, 3000);
  auto shares = bench.shares();
  EXPECT_NEAR(shares[1].joules.value(), 500 + 4, 1e-6);
  EXPECT_NEAR(shares[2].joules.value(), 4 + 294, 1e-6);
  EXPECT_EQ(shares[1].mixed_ns, 10 * kMillisecond);
}

TEST(EnergyLedger, idle_power_is_read_near_the_work_and_not_while_the_sensor_lags) {
  Bench bench;
  bench.draw(0, 700, 70);  // with no context
  bench.draw(700, 1000, 120);
  bench.draw(1000, 2040, 500);
  bench.draw(2040, 2340, 120);
  bench.draw(2340, 4000, 70);
  bench.run(1, 1000, 2000);
  const EnergyShare idle = bench.shares()[0];
  EXPECT_EQ(idle.sensed_ns, 600 * kMillisecond);
  EXPECT_NEAR(idle.joules.value(), 72, 1e-6);
}

TEST(EnergyLedger, a_reading_with_hardly_any_work_goes_to_none) {
  Bench bench;
  bench.draw(1000, 1100, 120);
  bench.ledger.add(kernel_at(0, 900 * kMicrosecond, 1), 1005 * kMillisecond);
  const EnergyShare share = bench.shares()[1];
  EXPECT_EQ(share.work_ns, 900 * kMicrosecond);
  EXPECT_EQ(share.measured_ns, 0);
}

TEST(EnergyLedger, a_launch_is_throttled_only_while_the_clock_is_down) {
  Bench bench;
  const Causes cap = bit_of(Cause::kPowerCap);
  bench.clock(100, 1500, cap);
  bench.clock(200, 1990, cap);
  bench.run(1, 10, 20);
  bench.run(2, 110, 120);
  bench.run(3, 210, 220);
  bench.ledger.settle_all();
  std::vector<ClockedLaunches::State> states;
  for (const auto& row : bench.ledger.take().launches) states.push_back(row.state);
  EXPECT_EQ(states, (std::vector{ClockedLaunches::kThrottled, ClockedLaunches::kFree,
                                 ClockedLaunches::kUnknown}));
}

TEST(EnergyLedger, busy_readings_are_shared_out_whole_whenever_they_are_settled) {
  for_all([] {
    Bench at_once, in_pieces;
    constexpr int64_t kEnd = 600;
    std::vector<bool> busy(kEnd / 20);
    std::vector<double> watts(busy.size());
    for (size_t i = 0; i < watts.size(); ++i) {
      watts[i] = static_cast<double>(any_between(50, 700));
      const auto start = static_cast<int64_t>(20 * i);
      for (Bench* bench : {&at_once, &in_pieces}) bench->draw(start, start + 20, watts[i]);
    }
    for (int64_t from = any_between(1, 50); from < kEnd; from += any_between(0, 60) + 1) {
      const int64_t to = std::min(kEnd, from + any_between(1, 90));
      const auto name = static_cast<uint32_t>(any_between(1, 3));
      if (any_index(2) == 0) in_pieces.ledger.settle(from * kMillisecond);
      for (Bench* bench : {&at_once, &in_pieces}) bench->run(name, from, to);
      std::fill(busy.begin() + from / 20, busy.begin() + (to + 19) / 20, true);
    }
    double left_j = 0;
    for (size_t i = 0; i < busy.size(); ++i) left_j += busy[i] ? watts[i] * 0.02 : 0;
    auto pieces = in_pieces.shares();
    for (const auto& [name, share] : at_once.shares()) {
      if (share.idle != 0) continue;
      left_j -= share.joules.value();
      HOLDS(share.measured_ns == share.work_ns && pieces[name].measured_ns == share.work_ns);
      HOLDS(std::abs(pieces[name].joules.value() - share.joules.value()) < 1e-6);
    }
    HOLDS(std::abs(left_j) < 1e-6);
  });
}

double explained(std::initializer_list<std::pair<double, double>> runs) {
  ClockSpread spread;
  for (const auto& [time_ns, mhz] : runs) spread.add(time_ns, mhz);
  return spread.explained();
}

TEST(ClockSpread, a_clock_explains_only_a_change_of_its_own_size_and_direction) {
  EXPECT_NEAR(explained({{100, 2000}, {125, 1600}, {200, 1000}}), 1, 1e-9);
  EXPECT_NEAR(explained({{100, 2000}, {105, 1600}}), 1, 1e-9);
  EXPECT_LT(explained({{100, 2000}, {200, 1990}}), 0.02);
  EXPECT_EQ(explained({{200, 2000}, {100, 1000}}), 0);
  EXPECT_EQ(explained({{100, 2000}, {200, 2000}}), 0);
}

}  // namespace
}  // namespace igt
