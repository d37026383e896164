#include "model/counters/attribution.h"

#include <cmath>

#include "unit/support.h"

namespace igt {
namespace {

constexpr int64_t kSampleNs = 100;

struct Kernel {
  Span span;
  double rate;  // counts in a nanosecond

  double count() const { return rate * static_cast<double>(span.end_ns - span.start_ns); }
};
using Kernels = std::vector<Kernel>;
using Shares = std::map<size_t, Share>;

bool near(double a, double b) { return std::abs(a - b) <= 1e-6 * std::max(b, 1.0); }

// Adds what a device would count between those times, and the same doubled.
void poll(SampleWindow& window, const Kernels& kernels, int64_t from_ns, int64_t to_ns) {
  for (int64_t start_ns = from_ns; start_ns < to_ns; start_ns += kSampleNs) {
    double count = 0;
    bool busy = false;
    for (const auto& [span, rate] : kernels) {
      const int64_t ns =
          std::min(span.end_ns, start_ns + kSampleNs) - std::max(span.start_ns, start_ns);
      busy |= ns > 0;
      count += rate * static_cast<double>(std::max<int64_t>(ns, 0));
    }
    const double counts[] = {count, 2 * count};
    window.add(start_ns, start_ns + kSampleNs, busy, counts);
  }
}

SampleWindow window_of(const Kernels& kernels) {
  int64_t end_ns = 0;
  for (const Kernel& kernel : kernels) end_ns = std::max(end_ns, kernel.span.end_ns);
  SampleWindow window(2);
  poll(window, kernels, 0, end_ns);
  return window;
}

// By index in `kernels`. It shares out at each of `cuts_ns`, and once more for the rest.
Shares shares_of(SampleWindow window, const Kernels& kernels, std::vector<int64_t> cuts_ns = {}) {
  Shares shares;
  cuts_ns.push_back(INT64_MAX);
  for (const int64_t until_ns : cuts_ns) {
    std::vector<Span> spans;
    std::vector<size_t> indices;
    for (size_t i = 0; i < kernels.size(); ++i) {
      if (shares.count(i) != 0) continue;
      spans.push_back(kernels[i].span);
      indices.push_back(i);
    }
    window.share_out(spans, until_ns,
                     [&](size_t i, const Share& share) { shares[indices[i]] = share; });
  }
  return shares;
}

Shares shares_of(const Kernels& kernels) { return shares_of(window_of(kernels), kernels); }

std::string doubts_of(const Share& share) {
  std::vector<std::string> words;
  if (share.overlapped) words.emplace_back("overlapped");
  if (share.too_short) words.emplace_back("too_short");
  if (share.below_resolution) words.emplace_back("below_resolution");
  return join(words, " ");
}

// A negative gap lets one start before the last has ended.
Kernels any_kernels(int64_t shortest_ns, int64_t least_gap_ns) {
  Kernels kernels(1 + any_index(12));
  int64_t end_ns = 0;
  for (Kernel& kernel : kernels) {
    const int64_t start_ns = std::max<int64_t>(end_ns + any_between(least_gap_ns, 150), 0);
    end_ns = start_ns + shortest_ns + any_of_width(10);
    kernel = {{start_ns, end_ns, static_cast<uint32_t>(any_between(1, 3))},
              static_cast<double>(any_of_width(10))};
  }
  return kernels;
}

std::vector<int64_t> any_cuts(const Kernels& kernels) {
  std::vector<int64_t> cuts_ns(any_index(8));
  for (int64_t& cut_ns : cuts_ns) cut_ns = any_between(0, kernels.back().span.end_ns);
  std::sort(cuts_ns.begin(), cuts_ns.end());
  return cuts_ns;
}

TEST(Attribution, a_lone_span_gets_the_samples_at_its_edges_whole) {
  const Share share = shares_of({{{190, 610, 1}, 3}}).at(0);
  EXPECT_EQ(share.sums, (std::vector<double>{1260, 2520}));
  EXPECT_EQ(share.covered_ns, 420);
  EXPECT_EQ(doubts_of(share), "");
}

TEST(Attribution, neighbours_with_constant_rates_get_their_true_counts_in_any_batches) {
  for_all([] {
    const Kernels kernels = any_kernels(2 * kSampleNs, 0);
    const Shares shares = shares_of(window_of(kernels), kernels, any_cuts(kernels));
    HOLDS(shares.size() == kernels.size());
    for (const auto& [i, share] : shares) {
      HOLDS(near(share.sums[0], kernels[i].count()));
      HOLDS(near(share.sums[1], 2 * kernels[i].count()));
      HOLDS(!share.overlapped && !share.below_resolution);
    }
  });
}

TEST(Attribution, no_count_is_lost_or_given_twice_in_any_batches) {
  for_all([] {
    const Kernels kernels = any_kernels(1, -300);
    double given = 0;
    for (const auto& [i, share] : shares_of(window_of(kernels), kernels, any_cuts(kernels))) {
      HOLDS(share.sums[0] >= 0);
      HOLDS(share.covered_ns == kernels[i].span.end_ns - kernels[i].span.start_ns);
      given += share.sums[0];
    }
    double counted = 0;
    for (const Kernel& kernel : kernels) counted += kernel.count();
    HOLDS(near(given, counted));
  });
}

TEST(Attribution, a_span_that_has_not_ended_waits_for_a_later_batch) {
  SampleWindow window = window_of({{{0, 500, 1}, 1}});
  std::vector<size_t> visited;
  window.share_out({{0, 250, 1}, {250, 500, 2}}, 499,
                   [&](size_t i, const Share&) { visited.push_back(i); });
  EXPECT_EQ(visited, std::vector<size_t>{0});
}

TEST(Attribution, a_short_span_gets_what_its_long_neighbours_leave_of_a_sample) {
  const Shares shares = shares_of({{{0, 420, 1}, 2}, {{420, 480, 2}, 5}, {{480, 900, 1}, 1}});
  EXPECT_DOUBLE_EQ(shares.at(1).sums[0], 300);
  EXPECT_EQ(doubts_of(shares.at(1)), "too_short");
  EXPECT_EQ(doubts_of(shares.at(0)), "");
}

TEST(Attribution, a_tiny_span_does_not_take_the_burst_at_the_end_of_its_neighbour) {
  const Kernels known{{{0, 490, 1}, 1}, {{490, 500, 2}, 0}};
  const Shares shares = shares_of(window_of({known[0], {{400, 490, 1}, 100}}), known);
  EXPECT_DOUBLE_EQ(shares.at(1).sums[0], 3 * 9090 * 0.1);  // three times its share by time
}

TEST(Attribution, a_tiny_span_is_below_resolution_only_among_other_kernels) {
  EXPECT_EQ(doubts_of(shares_of({{{10, 30, 1}, 1}, {{40, 60, 1}, 1}}).at(0)), "too_short");
  EXPECT_EQ(doubts_of(shares_of({{{10, 30, 1}, 1}, {{40, 60, 2}, 1}}).at(0)),
            "too_short below_resolution");
}

TEST(Attribution, spans_that_run_at_once_are_overlapped_even_in_different_batches) {
  const Kernels kernels{{{0, 800, 1}, 1}, {{200, 1000, 2}, 1}, {{1000, 2000, 1}, 1}};
  const Shares shares = shares_of(window_of(kernels), kernels, {800, 1000});
  EXPECT_EQ(doubts_of(shares.at(0)), "overlapped");
  EXPECT_EQ(doubts_of(shares.at(1)), "overlapped");
  EXPECT_EQ(doubts_of(shares.at(2)), "");
}

TEST(Attribution, a_brief_overlap_of_long_spans_is_no_doubt) {
  EXPECT_EQ(doubts_of(shares_of({{{0, 2000, 1}, 1}, {{1900, 4000, 2}, 1}}).at(0)), "");
}

TEST(Attribution, unknown_work_is_taken_to_go_on_until_the_device_is_idle) {
  const Kernel known{{1000, 1500, 1}, 1};
  const auto doubts_after = [&](int64_t start_ns, int64_t end_ns) {
    return doubts_of(shares_of(window_of({{{start_ns, end_ns, 9}, 1}, known}), {known}).at(0));
  };
  EXPECT_EQ(doubts_after(200, 1000), "overlapped");
  EXPECT_EQ(doubts_after(200, 900), "");
  EXPECT_EQ(doubts_after(800, 1000), "");  // as brief as the driver's own
}

TEST(Attribution, a_span_is_covered_only_where_there_are_samples) {
  const Kernels kernels{{{50, 950, 1}, 2}, {{2000, 2500, 1}, 2}};
  SampleWindow window(2);
  poll(window, kernels, 0, 200);
  poll(window, kernels, 600, 700);
  const Shares shares = shares_of(window, kernels);
  ASSERT_EQ(shares.size(), 1U);
  EXPECT_EQ(shares.at(0).covered_ns, 250);
  EXPECT_EQ(shares.at(0).sums[0], 500);
}

TEST(Attribution, a_sample_that_goes_back_in_time_is_dropped) {
  const Kernels kernels{{{0, 300, 1}, 1}};
  SampleWindow window = window_of(kernels);
  poll(window, kernels, 250, 300);
  EXPECT_EQ(window.newest_ns(), 300);
  EXPECT_EQ(shares_of(window, kernels).at(0).sums[0], 300);
}

TEST(Attribution, a_full_window_forgets_its_oldest_samples) {
  const Kernels kernels{{{0, 5000, 1}, 1}, {{5000, 9600, 2}, 2}, {{9600, 10'000, 3}, 7}};
  SampleWindow window(2, 16);
  poll(window, kernels, 0, 10'000);
  const Shares shares = shares_of(window, kernels);
  EXPECT_EQ(shares.count(0), 0U);
  EXPECT_LE(shares.at(1).covered_ns, 12 * kSampleNs);
  EXPECT_EQ(shares.at(2).sums, (std::vector<double>{2800, 5600}));
}

}  // namespace
}  // namespace igt
