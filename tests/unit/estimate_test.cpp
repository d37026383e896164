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

// As the gate judges a run's only kernel.
bool total_rises(const std::vector<int64_t>& before, const std::vector<int64_t>& after) {
  std::array<TimeSample, 2> samples;
  std::array<TimeSequence, 2> sequences;
  for (size_t i = 0; i < before.size(); ++i) {
    for (const size_t side : {0, 1}) {
      samples[side].add((side == 0 ? before : after)[i], 0);
      sequences[side].add((side == 0 ? before : after)[i]);
    }
  }
  const Estimate low = samples[0].mean(true), high = samples[1].mean(true);
  const auto count = static_cast<double>(before.size());
  const double error_ns = std::min(joint_error(low.error_ns, high.error_ns),
                                   sequences[0].paired_error_ns(sequences[1]).value_or(0) / count);
  return high.typical_ns > 1.1 * low.typical_ns && total_stands_out(low, high, error_ns, 0.1);
}

TEST(Estimate, up_to_three_stalls_of_any_length_do_not_raise_the_total) {
  for_all([] {
    const std::vector<int64_t> calm = any_times_near_a_millisecond();
    std::vector<int64_t> stalled = calm;
    for (int left = 3; left > 0; --left) stalled[any_index(calm.size())] += any_of_width(40);
    HOLDS(!total_rises(calm, stalled));
  });
}

TEST(Estimate, a_slow_tail_raises_the_total_whatever_its_period_and_length) {
  for_all([] {
    const auto period = static_cast<size_t>(any_between(2, 20));
    const std::vector<int64_t> calm(period * static_cast<size_t>(any_between(8, 300)), 1000);
    std::vector<int64_t> slow = calm;
    const int64_t extra_ns = any_between(1000, 50'000) * static_cast<int64_t>(period);
    for (size_t i = any_index(period); i < slow.size(); i += period) slow[i] += extra_ns;
    HOLDS(total_rises(calm, slow));
  });
}

TEST(Estimate, noise_with_a_heavy_tail_raises_under_two_totals_in_a_hundred) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the rate must be repeatable
  for (const size_t launches : {10, 50, 400}) {
    const auto noisy = [&] {
      std::vector<int64_t> times(launches);
      for (int64_t& ns : times) {
        const bool is_preempted = random() % 30 == 0;
        ns = static_cast<int64_t>(1e6 * std::lognormal_distribution(0.0, 0.05)(random) +
                                  (is_preempted ? std::exponential_distribution(2e-7)(random) : 0));
      }
      return times;
    };
    int alarms = 0;
    for (int pair = 0; pair < 500; ++pair) alarms += total_rises(noisy(), noisy()) ? 1 : 0;
    EXPECT_LT(alarms, 10) << launches;
  }
}

}  // namespace
}  // namespace igt
