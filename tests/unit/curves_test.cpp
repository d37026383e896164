#include "model/counters/curves.h"

#include <cmath>

#include "base/clock.h"
#include "unit/counter_fixture.h"

namespace igt {
namespace {

constexpr int64_t kSampleNs = 20 * kMicrosecond;

class CurvesOfSamples : public CounterFixture {
 protected:
  // A sample with no bytes is idle. Each has one lookup, with `hits` hits.
  void poll(Curves& curves, double bytes, int64_t count = 1, double hits = 0.5) {
    for (; count > 0; --count) {
      curves.add(time_ns, time_ns + kSampleNs, bytes > 0,
                 {bytes, kSampleNs, 100 * hits, 1, bytes, 1});
      time_ns += kSampleNs;
    }
  }

  std::vector<CurvePoint> points_of(Curves& curves, const std::string& metric) {
    curves.store();
    std::vector<CurvePoint> points;
    const uint32_t id = id_of(metric);
    for (const CurvePoint& point : recorded<CurvePoint>()) {
      if (point.metric == id) points.push_back(point);
    }
    return points;
  }

  // In samples.
  std::string lengths_of(Curves& curves, const std::string& metric) {
    std::vector<std::string> lengths;
    for (const CurvePoint& point : points_of(curves, metric)) {
      lengths.push_back(std::to_string(point.duration_ns / kSampleNs));
    }
    return join(lengths, " ");
  }

  const DevicePlan plan =
      plan_of({recipe("rate", "bytes", "ns"), recipe("hit_rate", "100*hits", "lookups", "%"),
               recipe("bytes", "bytes", "launches")});
  Curves automatic{recording, plan, std::nullopt};
  int64_t time_ns = kSecond;
};

TEST_F(CurvesOfSamples, the_area_under_a_rate_is_what_was_counted_at_any_step) {
  for_all([&] {
    const int64_t step_ns = any_of_width(22);
    Curves curves(recording, plan, step_ns > 0 ? std::optional(step_ns) : std::nullopt);
    int64_t end_ns = time_ns;
    double counted = 0;
    for (size_t stretches = any_index(6); stretches > 0; --stretches) {
      const auto bytes = static_cast<double>(any_index(2) * any_of_width(30));
      const int64_t count = any_of_width(6);
      time_ns += any_between(0, 1) * kMillisecond;
      poll(curves, bytes, count);
      counted += bytes * static_cast<double>(count);
    }
    const int64_t start_ns = end_ns;
    double area = 0;
    for (const CurvePoint& point : points_of(curves, "rate")) {
      if (point.start_ns < start_ns) continue;  // of an earlier case
      HOLDS(point.start_ns >= end_ns);
      end_ns = point.start_ns + point.duration_ns;
      area += point.value.value() * static_cast<double>(point.duration_ns);
    }
    HOLDS(std::abs(area - counted) <= 1e-4 * counted);
  });
}

TEST_F(CurvesOfSamples, an_idle_stretch_is_one_point_and_has_no_hit_rate) {
  poll(automatic, 64, 2);
  poll(automatic, 0, 30);
  poll(automatic, 64);
  EXPECT_EQ(lengths_of(automatic, "rate"), "1 1 30 1");
  EXPECT_EQ(lengths_of(automatic, "hit_rate"), "1 1 1");
}

TEST_F(CurvesOfSamples, a_count_for_each_launch_has_no_curve) {
  poll(automatic, 64);
  EXPECT_EQ(lengths_of(automatic, "bytes"), "");
}

TEST_F(CurvesOfSamples, a_long_step_goes_on_across_idle_time_and_ends_where_samples_do) {
  Curves curves(recording, plan, 2 * kMillisecond);
  poll(curves, 64, 30);
  poll(curves, 0, 90);
  time_ns += kSampleNs;
  poll(curves, 64, 5);
  EXPECT_EQ(lengths_of(curves, "rate"), "100 20 5");
}

TEST_F(CurvesOfSamples, a_share_stops_at_the_whole) {
  poll(automatic, 64, 1, 1.2);
  EXPECT_EQ(points_of(automatic, "hit_rate").at(0).value.value(), 100);
}

// Ten seconds, at a point for each millisecond, and the finer ones at the start.
constexpr int64_t kLongRunSamples = 500'000;
constexpr size_t kLongRunPoints = 10'000 + 15'000;

TEST_F(CurvesOfSamples, points_grow_coarser_in_a_long_run) {
  poll(automatic, 64, kLongRunSamples);
  const auto points = points_of(automatic, "rate");
  EXPECT_EQ(points.at(0).duration_ns, kSampleNs);
  EXPECT_EQ(points.at(points.size() - 2).duration_ns, kMillisecond);
  EXPECT_LT(points.size(), kLongRunPoints);
}

TEST_F(CurvesOfSamples, points_grow_coarser_where_short_kernels_have_gaps_between_them) {
  for (int64_t i = 0; i < kLongRunSamples / 4; ++i) {
    poll(automatic, 64, 2);
    poll(automatic, 0, 2);
  }
  EXPECT_LT(points_of(automatic, "rate").size(), kLongRunPoints);
}

}  // namespace
}  // namespace igt
