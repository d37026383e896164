#include <random>

#include "analysis/timeline/interval.h"
#include "analysis/timeline/matches.h"
#include "present/render.h"
#include "unit/support.h"
#include "unit/trace_builder.h"

namespace igt {
namespace {

// Enough for several pages, from nearly in order to shuffled. Each has its number as its row.
std::vector<Datum> any_data() {
  std::mt19937_64 random(any_bits());
  std::vector<Datum> data(1 + any_of_width(12));
  const int64_t disorder_ns = 1 + any_of_width(22);
  for (uint32_t i = 0; i < data.size(); ++i) {
    const auto duration_ns = static_cast<int64_t>(random() % (i % 500 == 0 ? 100'000 : 300));
    data[i] = {200 * int64_t{i} - static_cast<int64_t>(random() % disorder_ns),
               duration_ns,
               i % 7 == 0 ? -0.5 * i : static_cast<double>(duration_ns),
               i % 50,
               static_cast<uint32_t>(random()),
               i / 100,
               i};
  }
  return data;
}

Lane lane_of(PageFile& file, const std::vector<Datum>& data) {
  Lane lane(file);
  for (const Datum& each : data) lane.add(each);
  lane.finish();
  return lane;
}

TEST(Lane, gives_back_what_it_was_given_by_its_start) {
  for_all([] {
    const auto data = any_data();
    PageFile file;
    const Lane lane = lane_of(file, data);
    const auto fields = [](const Datum& d) {
      return std::tie(d.start_ns, d.duration_ns, d.value, d.name, d.correlation, d.batch);
    };
    std::set<uint32_t> seen;
    int64_t before_ns = INT64_MIN;
    LaneCursor cursor(lane, {});
    while (const Datum* each = cursor.next()) {
      HOLDS(std::exchange(before_ns, each->start_ns) <= each->start_ns);
      HOLDS(fields(*each) == fields(data.at(each->row)) && seen.insert(each->row).second);
    }
    HOLDS(seen.size() == data.size());
  });
}

TEST(Lane, nodes_hold_what_meets_the_window_and_nothing_a_grain_away) {
  for_all([] {
    const auto data = any_data();
    PageFile file;
    const int64_t from_ns = any_of_width(20);
    const Window window{from_ns, from_ns + 1 + any_of_width(20), any_of_width(19)};
    const auto count_within = [&](int64_t margin_ns) {
      const Window wider{window.from_ns - margin_ns, window.to_ns + margin_ns};
      return std::count_if(data.begin(), data.end(),
                           [&](const Datum& each) { return wider.meets(LodNode::of(each, 0)); });
    };
    int64_t count = 0;
    for (const LodNode& each : lane_of(file, data).nodes(window)) {
      HOLDS(each.count == 1 || each.end_ns - each.start_ns < window.grain_ns);
      count += each.count;
    }
    HOLDS(count >= count_within(0) && count <= count_within(window.grain_ns));
  });
}

// Kernels on three streams, all under 1,000 ns, in two names.
struct Indexed {
  Indexed() {
    TraceBuilder file;
    const std::array names{file.name("a"), file.name("b")};
    for (size_t left = 1 + any_index(40); left > 0; --left) {
      works.push_back(kernel_at(any_between(0, 900), any_between(0, 99), names[any_index(2)]));
      works.back().stream = static_cast<uint32_t>(any_index(3));
    }
    file.add(works);
    Trace trace = trace_of(file.finish());
    for (Work& work : works) work.start_ns -= trace.catalog().origin_ns();
    const Summary summary = summarize(trace, {});
    index = index_timeline(trace, [](double) {}, [&]() -> const Summary& { return summary; });
  }

  std::vector<Work> works;
  TimelineIndex index;
};

TEST(TimelineIndex, stepping_through_a_name_meets_each_of_its_starts_in_order) {
  for_all([] {
    const Indexed made;
    const NameId wanted = made.works[0].name;
    const Matches matches(made.index, {wanted}, LaneKinds().set());
    std::set<int64_t> starts;
    for (const Work& work : made.works) {
      if (work.name == wanted) starts.insert(work.start_ns);
    }
    for (const bool back : {false, true}) {
      std::vector<int64_t> met;
      Place place{back ? INT64_MAX : INT64_MIN, 0};
      while (const auto found = matches.next(place, back)) {
        place = {found->start_ns, found->lane};
        if (met.empty() || met.back() != place.start_ns) met.push_back(place.start_ns);
      }
      if (back) std::reverse(met.begin(), met.end());
      HOLDS(met == std::vector(starts.begin(), starts.end()));
    }
  });
}

TEST(TimelineIndex, a_merged_bar_is_lit_where_any_of_its_events_matches) {
  for_all([] {
    TraceBuilder file;
    const NameId rare = file.name("rare"), common = file.name("common");
    std::mt19937_64 random(any_bits());
    std::vector<Work> works;
    for (int64_t i = any_of_width(12); i >= 0; --i) {
      const bool is_rare = random() % 200 == 0;
      works.push_back(kernel_at(20 * static_cast<int64_t>(works.size()), is_rare ? 1 : 10,
                                is_rare ? rare : common));
    }
    file.add(works);
    Trace trace = trace_of(file.finish());
    const Summary summary = summarize(trace, {});
    const auto index = index_timeline(trace, [](double) {}, [&]() -> auto& { return summary; });
    const Matches matches(index, {rare}, LaneKinds().set());
    const auto rare_in = [&](int64_t from_ns, int64_t to_ns) {
      return std::count_if(works.begin(), works.end(), [&](const Work& work) {
        const int64_t start_ns = work.start_ns - trace.catalog().origin_ns();
        return work.name == rare && start_ns >= from_ns && start_ns < to_ns;
      });
    };
    for (const int64_t grain_ns : {500 + any_of_width(17), 500 + any_of_width(12)}) {
      const auto nodes = nodes_in(index, {0}, {INT64_MIN, INT64_MAX, grain_ns}, true);
      const std::vector<bool> lit = matches.held_by(nodes, {0}, true);
      for (size_t i = 0; i < nodes.size(); ++i)
        HOLDS(lit[i] == (rare_in(nodes[i].start_ns, nodes[i].end_ns) > 0));
      const int64_t place_ns = nodes[any_index(nodes.size())].start_ns;
      HOLDS(matches.count_before({place_ns, 0}) == rare_in(INT64_MIN, place_ns));
    }
  });
}

TEST(TimelineIndex, idle_time_agrees_with_looking_at_each_nanosecond) {
  for_all([] {
    const Indexed made;
    const int64_t from_ns = made.works[0].start_ns - any_between(0, 300);
    const int64_t to_ns = from_ns + any_between(1, 600);
    int64_t idle_ns = 0;
    // The time outside the trace is not idle.
    int64_t first_ns = INT64_MAX, last_ns = INT64_MIN;
    for (const Work& work : made.works) {
      first_ns = std::min(first_ns, work.start_ns);
      last_ns = std::max(last_ns, work.start_ns + work.duration_ns);
    }
    for (int64_t ns = std::max(from_ns, first_ns); ns < std::min(to_ns, last_ns); ++ns) {
      const auto runs = [&](const Work& work) {
        return work.start_ns <= ns && ns < work.start_ns + work.duration_ns;
      };
      idle_ns += std::none_of(made.works.begin(), made.works.end(), runs) ? 1 : 0;
    }
    HOLDS(contains(to_json(Intervals(made.index).statistics(from_ns, to_ns, SIZE_MAX)),
                   "\"idle\":" + std::to_string(idle_ns) + ","));
  });
}

TEST(TimelineIndex, an_interval_from_slices_is_the_same_as_from_its_events) {
  for_all([] {
    TraceBuilder file;
    file.add<Device>({{2, Api::kCuda, "second", ""}});
    const std::array names{file.name("a"), file.name("b")};
    const auto any_time = [] { return any_between(0, 2000); };
    const auto any_length = [] { return any_of_width(any_index(40) == 0 ? 10 : 4); };
    std::vector<Work> works;
    std::vector<Call> calls;
    std::vector<HostSample> samples;
    // A slice begins where a lane does.
    for (auto lane = static_cast<uint32_t>(1 + any_index(200)); lane > 0; --lane) {
      works.push_back(kernel_at(any_time(), any_length(), names[any_index(2)]));
      works.back().stream = lane;
      works.back().device = static_cast<DeviceId>(1 + any_index(2));
      if (lane % 4 != 0) continue;
      calls.push_back({any_time(), any_length(), names[0], 1, 1, lane});
      HostSample& sample = samples.emplace_back();
      sample.start_ns = any_time();
      sample.duration_ns = any_length();
      sample.process = sample.thread = 1;
    }
    file.add(works);
    file.add(calls);
    file.add(samples);
    file.add<Pause>({{any_time(), any_length()}, {any_time(), 100}});
    Trace trace = trace_of(file.finish());
    const Summary summary = summarize(trace, {});
    const auto index = index_timeline(trace, [](double) {}, [&]() -> auto& { return summary; });
    const Intervals plain(index), sliced(index, any_between(1, 3));
    for (int i = 0; i < 10; ++i) {
      const int64_t from_ns = any_time() - 500, to_ns = from_ns + any_between(1, 3000);
      HOLDS(to_json(sliced.statistics(from_ns, to_ns, SIZE_MAX)) ==
            to_json(plain.statistics(from_ns, to_ns, SIZE_MAX)));
    }
  });
}

}  // namespace
}  // namespace igt
