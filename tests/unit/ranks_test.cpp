#include <gtest/gtest.h>

#include <random>

#include "analysis/ranks/alignment.h"
#include "analysis/ranks/stragglers.h"
#include "base/clock.h"
#include "unit/support.h"

namespace igt {
namespace {

// Two hosts meet again and again. The second's clock is ahead, and runs at another rate.
struct TwoHosts {
  TwoHosts(uint64_t seed, int64_t step_ns) {
    std::mt19937_64 random(seed);
    const auto below = [&](int64_t limit) {
      return static_cast<int64_t>(random() % static_cast<uint64_t>(limit));
    };
    ahead_ns = below(1000 * kSecond);
    rate = 1 + static_cast<double>(below(100) - 50) * 1e-6;
    clocks = {{"a", kSecond, {}, {}, {}}, {"b", on_second(2 * kSecond), {}, {}, {}}};
    for (uint32_t number = 0; number < 400; ++number) {
      const int64_t first_ns = 3 * kSecond + number * step_ns + below(step_ns / 4);
      const int64_t second_ns = 3 * kSecond + number * step_ns + below(step_ns / 4);
      const int64_t end_ns = std::max(first_ns, second_ns) + 10 * kMicrosecond;
      clocks[0].meetings.push_back({first_ns, end_ns + below(5000), number, 7});
      clocks[1].meetings.push_back(
          {on_second(second_ns), on_second(end_ns + below(5000)), number, 7});
    }
  }

  int64_t on_second(int64_t ns) const {
    return ahead_ns + std::llround(rate * static_cast<double>(ns));
  }

  int64_t ahead_ns;
  double rate;
  std::vector<FileClock> clocks;
};

TEST(Alignment, every_meeting_lands_within_the_stated_error) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const int64_t step_ns = seed % 2 == 0 ? kMillisecond : 5 * kSecond;
    const TwoHosts hosts(seed, step_ns);
    const AlignedClocks aligned = align(hosts.clocks);
    ASSERT_EQ(aligned.method, ClockAlignment::kCollectives) << seed;
    const int64_t error_ns = aligned.error_ns.value_or(INT64_MAX);
    EXPECT_LT(error_ns, kMillisecond) << seed;
    for (const Meeting& each : hosts.clocks[0].meetings) {
      const auto own_ns =
          static_cast<double>(hosts.on_second(each.end_ns) - hosts.clocks[1].origin_ns);
      const double placed_ns =
          own_ns * (1 + aligned.files[1].drift) + static_cast<double>(aligned.files[1].offset_ns);
      ASSERT_NEAR(placed_ns, static_cast<double>(each.end_ns - kSecond),
                  static_cast<double>(error_ns))
          << seed;
    }
  }
}

TEST(Alignment, collectives_that_do_not_match_give_way_to_the_calendar) {
  TwoHosts hosts(1, 10 * kMillisecond);
  for (Meeting& each : hosts.clocks[1].meetings) ++each.number;
  EXPECT_EQ(align(hosts.clocks).method, ClockAlignment::kNone);
  hosts.clocks[0].to_calendar_ns = 5000 * kSecond;
  hosts.clocks[1].to_calendar_ns = 5000 * kSecond - hosts.ahead_ns;
  const AlignedClocks aligned = align(hosts.clocks);
  EXPECT_EQ(aligned.method, ClockAlignment::kCalendar);
  EXPECT_FALSE(aligned.error_ns);
  EXPECT_NEAR(static_cast<double>(aligned.files[1].offset_ns), 1e9, 2e5);
}

TEST(Alignment, files_of_one_clock_are_exact) {
  const AlignedClocks aligned = align({{"a", 700, {}, {}, {}}, {"a", 200, {}, {}, {}}});
  EXPECT_EQ(aligned.error_ns, 0);
  EXPECT_EQ(aligned.files[0].offset_ns, 500);
  EXPECT_EQ(aligned.files[1].offset_ns, 0);
}

JobStats job_with(const std::vector<int64_t>& times_ms) {
  JobStats job;
  for (uint32_t number = 0; number < times_ms.size(); ++number) {
    job.ranks[number].job_size = static_cast<uint32_t>(times_ms.size());
    job.ranks[number].unhindered_kernel_ns = job.ranks[number].span_ns =
        times_ms[number] * kMillisecond;
  }
  return job;
}

std::vector<uint32_t> slow_in(const JobStats& job) {
  std::vector<uint32_t> ranks;
  for (const Straggler& each : find_stragglers(job)) ranks.push_back(each.rank);
  return ranks;
}

TEST(Stragglers, stand_out_from_the_spread_of_the_rest) {
  using Ranks = std::vector<uint32_t>;
  EXPECT_EQ(slow_in(job_with({1000, 1010, 1100, 995, 1005})), Ranks{2});
  EXPECT_EQ(slow_in(job_with({1000, 1200, 1100, 995, 1005, 1002})), (Ranks{1, 2}));
  EXPECT_EQ(slow_in(job_with({1000, 1100})), Ranks{1});
  EXPECT_EQ(slow_in(job_with({1000, 1010, 1040, 995})), Ranks{});
  EXPECT_EQ(slow_in(job_with({800, 900, 1000, 1100, 1200})), Ranks{});
}

TEST(Stragglers, are_not_sought_among_cut_or_repeated_ranks) {
  JobStats job = job_with({1000, 2000, 1000});
  job.ranks[1].is_whole = false;
  EXPECT_TRUE(slow_in(job).empty());
  job = job_with({1000, 2000});
  job.merge(job_with({1000, 2000}));
  EXPECT_CONTAINS(why_no_verdict(job), "several runs");
}

}  // namespace
}  // namespace igt
