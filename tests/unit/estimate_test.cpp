#include "analysis/diff/estimate.h"
#include "unit/support.h"

namespace igt {
namespace {

Estimate estimate_of(const std::vector<int64_t>& times, int64_t warmup = 0) {
  TimeSample sample;
  for (const int64_t ns : times) sample.add(ns, warmup);
  return sample.estimate();
}

std::vector<int64_t> any_times_near_a_millisecond() {
  std::vector<int64_t> times(20 + any_index(100));
  for (int64_t& ns : times) ns = any_between(980'000, 1'020'000);
  return times;
}

TEST(Estimate, warm_up_counts_only_where_there_is_nothing_else) {
  EXPECT_EQ(estimate_of({900, 800, 10}, 2).typical_ns, 10);
  EXPECT_EQ(estimate_of({900, 800}, 2).typical_ns, 850);
}

TEST(Estimate, a_long_series_is_sampled_from_all_of_its_length) {
  std::vector<int64_t> times(100'000);
  for (size_t i = 0; i < times.size(); ++i) times[i] = static_cast<int64_t>(i);
  EXPECT_NEAR(estimate_of(times).typical_ns, 50'000, 3000);
}

TEST(Estimate, a_few_stalled_launches_are_noise) {
  for_all([] {
    std::vector<int64_t> times = any_times_near_a_millisecond();
    const Estimate calm = estimate_of(times);
    for (size_t left = times.size() / 6; left > 0; --left)
      times[any_index(times.size())] += any_of_width(40);
    HOLDS(estimate_of(times).typical_ns < 1.05 * calm.typical_ns);
  });
}

TEST(Estimate, a_fifth_more_on_every_launch_stands_out_from_either_side) {
  for_all([] {
    const Estimate before = estimate_of(any_times_near_a_millisecond());
    std::vector<int64_t> times = any_times_near_a_millisecond();
    for (int64_t& ns : times) ns += ns / 5;
    HOLDS(stands_out(before, estimate_of(times), 0.1));
    HOLDS(stands_out(estimate_of(times), before, 0.1));
    HOLDS(!stands_out(before, before, 0.1));
  });
}

}  // namespace
}  // namespace igt
