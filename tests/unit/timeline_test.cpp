#include "trace/timeline.h"
#include "analysis/event_list.h"
#include "analysis/timeline/collective_waits.h"
#include "unit/support.h"
#include "unit/trace_builder.h"

namespace igt {
namespace {

Call launch_at(int64_t start_ns, uint32_t correlation, uint32_t process = 1, Api api = Api::kCuda) {
  return {start_ns, 1, kOtherName, process, 1, correlation, 0, 0, 0, 0, api, Category::kLaunch};
}

Work kernel_of(int64_t start_ns, uint32_t correlation) {
  Work work = kernel_at(start_ns, 1);
  work.correlation = correlation;
  return work;
}

// For each piece of work by time, when its launch started; -1 where it has none.
std::vector<int64_t> launch_times(TraceBuilder& file) {
  Trace trace = trace_of(file.finish());
  std::vector<int64_t> times;
  for_each_linked(trace, [&](const Event& event, const Call* launch) {
    if (std::holds_alternative<Work>(event.row)) {
      times.push_back(launch != nullptr ? launch->start_ns : -1);
    }
  });
  return times;
}

TEST(Clocks, a_time_is_converted_by_the_latest_pair_of_its_own_device) {
  Catalog catalog;
  catalog.add(ClockPair{1, 1'000'000, 0});
  catalog.add(ClockPair{5000, 100, 1});
  catalog.add(ClockPair{6003, 1100, 1});
  catalog.add(ClockPair{10, 9000, 3});
  EXPECT_EQ(host_time_ns(catalog, 1, 50), 4950);  // before the first pair
  EXPECT_EQ(host_time_ns(catalog, 1, 1099), 5999);
  EXPECT_EQ(host_time_ns(catalog, 1, 1100), 6003);
  EXPECT_EQ(host_time_ns(catalog, 1, 90'000), 94'903);
  EXPECT_EQ(host_time_ns(catalog, 2, 777), 777);  // no pairs: it keeps the host's time
  EXPECT_EQ(host_time_ns(catalog, 0, 777), 777);  // the calendar is no device
  EXPECT_EQ(host_time_ns(catalog, 3, 5), 0);      // never negative
}

TEST(Timeline, the_cursor_agrees_with_a_plain_sort_across_chunks_and_clocks) {
  for_all([] {
    const std::array<int64_t, 3> offsets_ns{0, any_between(0, 5000), any_between(0, 5000)};
    TraceBuilder file;
    file.add<ClockPair>({{0, offsets_ns[1], 1}, {0, offsets_ns[2], 2}});
    // The host's time, calls before work, then the order in the file.
    std::vector<std::tuple<int64_t, bool, uint32_t>> expected;
    for (size_t chunks = any_index(8); chunks > 0; --chunks) {
      std::vector<Work> work;
      std::vector<Call> calls;
      const int64_t base_ns = any_between(0, 100);
      for (size_t rows = any_index(12); rows > 0; --rows) {
        const int64_t time_ns = base_ns + any_between(0, 30);
        const auto id = static_cast<uint32_t>(expected.size());
        const auto device = static_cast<uint32_t>(any_index(3));
        if (device == 0) {
          calls.push_back(launch_at(time_ns, id));
        } else {
          work.emplace_back(kernel_of(time_ns + offsets_ns[device], id)).device = device;
        }
        expected.emplace_back(time_ns, device != 0, id);
      }
      file.add(work);
      file.add(calls);
    }
    std::sort(expected.begin(), expected.end());
    Trace trace = trace_of(file.finish());
    decltype(expected) visited;
    for_each_in_time_order(trace, [&](const Event& event) {
      const auto* work = std::get_if<Work>(&event.row);
      visited.emplace_back(
          event.time_ns, work != nullptr,
          work != nullptr ? work->correlation : std::get<Call>(event.row).correlation);
    });
    HOLDS(visited == expected);
  });
}

TEST(Linking, work_finds_the_call_of_its_own_process_and_api) {
  TraceBuilder file;
  file.add<Work>({kernel_of(100, 5), kernel_of(200, 6)});
  file.add<Call>({launch_at(10, 5), launch_at(20, 5, 2), launch_at(30, 5, 1, Api::kOpenCl)});
  EXPECT_EQ(launch_times(file), (std::vector<int64_t>{10, -1}));
}

TEST(Linking, every_node_of_a_graph_is_linked_even_one_timed_before_its_launch) {
  TraceBuilder file;
  file.add<Call>({launch_at(5000, 5)});
  file.add<Work>({kernel_of(1000, 5), kernel_of(6000, 5), kernel_of(9'000'000'000, 5)});
  EXPECT_EQ(launch_times(file), (std::vector<int64_t>{5000, 5000, 5000}));
}

TEST(Linking, correlation_zero_links_nothing) {
  TraceBuilder file;
  file.add<Call>({launch_at(10, 0)});
  file.add<Work>({kernel_of(100, 0)});
  EXPECT_EQ(launch_times(file), std::vector<int64_t>{-1});
}

TEST(EventList, counts_time_from_the_run_and_names_the_launch_and_the_ranges) {
  TraceBuilder file;
  file.add<igt::Run>({{1000, 500, 1, 4000, 0, 1}}, 0);
  Call call = launch_at(1010, 5);
  call.name = file.name("cudaLaunchKernel");
  Work work = kernel_of(1100, 5);
  work.scope = file.scope(file.scope(0, "epoch"), "step");
  Work untimed = kernel_of(1200, 6);
  untimed.flags = Work::kUntimed;
  file.add<Work>({untimed, work});
  file.add<Call>({call});
  Trace trace = trace_of(file.finish());
  const ReportOptions options;
  const Report report = make_event_report(trace, summarize(trace, {}), options);
  EXPECT_EQ(column(report, "events", "start_ns"), "10 100 null");
  EXPECT_EQ(column(report, "events", "duration_ns"), "1 1 null");
  EXPECT_EQ(column(report, "events", "launched_by"), R"(null "cudaLaunchKernel" null)");
  EXPECT_EQ(column(report, "events", "path"), R"(null ["epoch","step"] null)");
}

TEST(EventList, text_names_memory_by_its_kind_and_address) {
  TraceBuilder file;
  file.add<MemoryEvent>({{1, 64, 0x7f00, 1, 1, 1, 0, MemoryAction::kAllocate, MemoryKind::kDevice},
                         {2, 0, 0, 1, 0, 0, 0, MemoryAction::kEndProcess, MemoryKind::kUnknown}});
  Trace trace = trace_of(file.finish());
  const ReportOptions options;
  const Report report = make_event_report(trace, summarize(trace, {}), options);
  EXPECT_CONTAINS(rendered(report, Format::kText), "device memory at 0x7f00\n");
  EXPECT_CONTAINS(rendered(report, Format::kText), "all memory of the process\n");
  EXPECT_EQ(column(report, "events", "name"), "null null");
}

TEST(CollectiveWaits, past_the_limit_no_rank_is_taken_for_the_last) {
  constexpr uint32_t kRanks = 3;
  Catalog catalog;
  catalog.add(Name{kOtherName + 1, "ncclDevKernel_AllReduce", ""});
  for (uint32_t rank = 0; rank < kRanks; ++rank)
    catalog.add(Process{rank + 1, rank + 1, 0, Ending::kUnknown, "job", rank, kRanks});
  CollectiveWaits waits(catalog, size_t{4} * kRanks);
  Work work;
  work.kind = WorkKind::kKernel;
  // Rank by rank, as in a joined trace. The last is late, and began its trace two steps before.
  for (uint32_t rank = 0; rank < kRanks; ++rank) {
    for (int64_t step = rank == 2 ? 0 : 2; step < 10; ++step) {
      Datum entry{};
      entry.name = kOtherName + 1;
      entry.start_ns = 1000 * step + 100 * int64_t{rank};
      entry.duration_ns = 1000 * step + 500 - entry.start_ns;
      waits.add(work, {0, rank + 1}, entry);
    }
  }
  std::vector<uint32_t> blamed;
  waits.finish([&](const LaneKey& /*key*/, const Datum& /*wait*/, std::optional<uint32_t> last) {
    if (last) blamed.push_back(*last);
  });
  EXPECT_EQ(blamed, std::vector<uint32_t>(4, 2));
  EXPECT_EQ(waits.left_out(), 18);
}

}  // namespace
}  // namespace igt
