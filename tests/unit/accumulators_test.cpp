// Busy time, memory peaks and the statistics of durations, each against a plain model.
#include <cmath>
#include <numeric>

#include "analysis/durations.h"
#include "analysis/mem/memory_peaks.h"
#include "analysis/summary/busy_time.h"
#include "unit/support.h"

namespace igt {
namespace {

// Adds intervals that stray up to `disorder_ns` from time order, and paints each nanosecond.
BusyTime::Result add_any_intervals(BusyTime& busy, int64_t disorder_ns) {
  std::vector<bool> painted(2000);
  int64_t first_ns = INT64_MAX;
  int64_t last_ns = 0;
  for (int64_t i = 0, count = any_between(1, 100); i < count; ++i) {
    const int64_t start_ns = 10 * i + any_between(0, disorder_ns);
    const int64_t end_ns = start_ns + any_of_width(4);
    busy.add(start_ns, end_ns);
    std::fill(painted.begin() + start_ns, painted.begin() + end_ns, true);
    first_ns = std::min(first_ns, start_ns);
    last_ns = std::max(last_ns, end_ns);
  }
  return {last_ns - first_ns, std::count(painted.begin(), painted.end(), true), true};
}

TEST(BusyTime, is_the_union_of_intervals_in_any_order) {
  for_all([] {
    BusyTime busy;
    const auto model = add_any_intervals(busy, any_of_width(9));
    const auto result = busy.result();
    HOLDS(result.exact && result.busy_ns == model.busy_ns && result.span_ns == model.span_ns);
  });
}

TEST(BusyTime, stays_exact_in_little_memory_while_intervals_come_roughly_in_order) {
  for_all([] {
    BusyTime busy(16);
    const auto model = add_any_intervals(busy, 30);
    HOLDS(busy.result().exact && busy.result().busy_ns == model.busy_ns);
  });
}

TEST(BusyTime, is_right_or_says_it_is_estimated) {
  int estimated = 0;
  for_all([&] {
    BusyTime busy(2 + any_index(16));
    const auto model = add_any_intervals(busy, any_of_width(9));
    const auto result = busy.result();
    HOLDS(result.span_ns == model.span_ns && result.busy_ns >= 0 &&
          result.busy_ns <= result.span_ns);
    HOLDS(!result.exact || result.busy_ns == model.busy_ns);
    estimated += result.exact ? 0 : 1;
  });
  EXPECT_GT(estimated, 0);
}

MemoryEvent memory_event(int64_t time_ns, MemoryAction action, uint64_t address,
                         int64_t bytes = 0) {
  return {time_ns, bytes, address, 1, 1, 1, 0, action, MemoryKind::kDevice};
}

std::map<uint32_t, int64_t> plain_peaks(const std::vector<MemoryEvent>& events) {
  std::vector<MemoryEvent> live;
  std::map<uint32_t, int64_t> peaks;
  for (const MemoryEvent& event : events) {
    const auto freed = [&](const MemoryEvent& block) {
      if (block.process != event.process) return false;
      if (event.action == MemoryAction::kDestroyContext) return block.context == event.context;
      return event.action == MemoryAction::kEndProcess || block.address == event.address;
    };
    live.erase(std::remove_if(live.begin(), live.end(), freed), live.end());
    if (event.action != MemoryAction::kAllocate) continue;
    live.push_back(event);
    int64_t held = 0;
    for (const MemoryEvent& block : live) held += block.device == event.device ? block.bytes : 0;
    peaks[event.device] = std::max(peaks[event.device], held);
  }
  return peaks;
}

TEST(MemoryPeaks, agree_with_a_plain_list_of_blocks_whatever_the_order_of_arrival) {
  for_all([] {
    constexpr std::array kActions{0, 0, 0, 0, 0, 1, 1, 1, 2, 3};
    const auto one_or_two = [] { return static_cast<uint32_t>(any_between(1, 2)); };
    std::vector<MemoryEvent> events(any_index(60));
    int64_t time_ns = 0;
    for (MemoryEvent& event : events) {
      event = {++time_ns,
               any_between(1, 1000),
               any_index(8),
               one_or_two(),
               one_or_two(),
               one_or_two(),
               0,
               static_cast<MemoryAction>(kActions[any_index(kActions.size())]),
               MemoryKind::kDevice};
    }
    const auto expected = plain_peaks(events);
    for (size_t i = 1; i < events.size(); ++i) std::swap(events[i], events[any_index(i + 1)]);
    MemoryPeaks peaks;
    for (const MemoryEvent& event : events) peaks.add(event);
    std::map<uint32_t, int64_t> found;
    for (const auto& [id, usage] : peaks.result().devices) found[id] = usage.peak_bytes;
    HOLDS(peaks.result().exact && found == expected);
  });
}

TEST(MemoryPeaks, an_event_too_late_for_its_place_makes_them_estimated) {
  MemoryPeaks peaks(4);
  for (int64_t i = 1; i <= 8; ++i) peaks.add(memory_event(10 * i, MemoryAction::kAllocate, i, 1));
  EXPECT_TRUE(peaks.result().exact);
  peaks.add(memory_event(15, MemoryAction::kFree, 1));
  EXPECT_FALSE(peaks.result().exact);
}

TEST(MemoryPeaks, a_block_of_the_virtual_memory_api_counts_once_and_a_graphs_block_counts) {
  const auto block = [](int64_t time_ns, uint32_t context, int64_t bytes) {
    MemoryEvent event = memory_event(time_ns, MemoryAction::kAllocate, time_ns, bytes);
    event.context = context;
    return event;
  };
  MemoryPeaks peaks;
  peaks.add(block(1, 0, 100));
  peaks.add(block(2, UINT32_MAX, 100));
  peaks.add(block(3, UINT32_MAX, 100));
  peaks.add(block(4, UINT32_MAX, 32));
  EXPECT_EQ(peaks.result().devices.at(1).peak_bytes, 132);
}

TEST(MemoryPeaks, each_chunk_behind_a_graphs_allocations_counts_until_it_is_trimmed) {
  MemoryPeaks peaks;
  int64_t time_ns = 0;
  for (const char step : std::string_view("+++--++")) {
    MemoryEvent event =
        memory_event(++time_ns, step == '+' ? MemoryAction::kAllocate : MemoryAction::kFree, 0, 32);
    event.context = UINT32_MAX;
    peaks.add(event);
  }
  EXPECT_EQ(peaks.result().devices.at(1).peak_bytes, 96);
}

TEST(MemoryPeaks, host_memory_does_not_count) {
  MemoryEvent pinned = memory_event(1, MemoryAction::kAllocate, 1, 100);
  pinned.kind = MemoryKind::kPinned;
  MemoryPeaks peaks;
  peaks.add(pinned);
  EXPECT_TRUE(peaks.result().devices.empty());
}

TEST(MemoryPeaks, an_action_from_a_later_release_frees_nothing) {
  MemoryPeaks peaks;
  peaks.add(memory_event(1, MemoryAction::kAllocate, 1, 100));
  peaks.add(memory_event(2, static_cast<MemoryAction>(9), 1));
  peaks.add(memory_event(3, MemoryAction::kAllocate, 2, 50));
  EXPECT_EQ(peaks.result().devices.at(1).peak_bytes, 150);
}

// Close together or spread over many magnitudes.
std::vector<int64_t> any_durations() {
  const int64_t base_ns = any_of_width(40);
  const auto bits = static_cast<int>(any_between(0, 40));
  std::vector<int64_t> values(1 + any_index(400));
  for (int64_t& ns : values) ns = base_ns + any_of_width(bits);
  return values;
}

struct Distribution {
  Durations time;
  Histogram histogram;

  explicit Distribution(const std::vector<int64_t>& values) {
    size_t spare_bytes = SIZE_MAX;
    for (const int64_t ns : values) {
      time.add(ns);
      histogram.add(ns, spare_bytes);
    }
  }
  int64_t percentile_ns(int percent) const {
    return histogram.percentile_ns(percent, time).value_or(-1);
  }
};

TEST(Durations, agree_with_the_textbook_formulas) {
  for_all([] {
    const auto values = any_durations();
    const Durations time = Distribution(values).time;
    const auto count = static_cast<long double>(values.size());
    const long double mean = std::accumulate(values.begin(), values.end(), 0.0L) / count;
    long double squares = 0;
    for (const int64_t ns : values) squares += (ns - mean) * (ns - mean);
    HOLDS(time.min_ns == *std::min_element(values.begin(), values.end()));
    HOLDS(time.max_ns == *std::max_element(values.begin(), values.end()));
    HOLDS(time.mean_ns() == std::llround(mean));
    HOLDS(std::abs(time.stddev_ns() - std::sqrt(squares / count)) < 1);
  });
}

TEST(Durations, a_total_too_large_stops_at_the_limit) {
  const Durations time = Distribution(std::vector<int64_t>(200, kDurationLimitNs - 1)).time;
  EXPECT_EQ(time.total_ns, INT64_MAX);
  EXPECT_LE(time.stddev_ns(), time.max_ns);
}

TEST(Histogram, every_percentile_is_within_eight_thousandths) {
  for_all([] {
    auto values = any_durations();
    const Distribution all(values);
    std::sort(values.begin(), values.end());
    for (int percent = 1; percent <= 100; ++percent) {
      size_t rank = 1;
      while (rank * 100 < values.size() * percent) ++rank;
      HOLDS(std::abs(all.percentile_ns(percent) - values[rank - 1]) * 1000 <= values[rank - 1] * 8);
    }
  });
}

TEST(Histogram, merging_equals_adding_at_once) {
  for_all([] {
    auto values = any_durations();
    const auto more = any_durations();
    Distribution merged(values);
    merged.time.merge(Distribution(more).time);
    merged.histogram.merge(Distribution(more).histogram);
    values.insert(values.end(), more.begin(), more.end());
    const Distribution all(values);
    HOLDS(merged.time.total_ns == all.time.total_ns && merged.time.count == all.time.count);
    HOLDS(merged.time.stddev_ns() == all.time.stddev_ns());
    for (int percent = 1; percent <= 100; ++percent) {
      HOLDS(merged.percentile_ns(percent) == all.percentile_ns(percent));
    }
  });
}

}  // namespace
}  // namespace igt
