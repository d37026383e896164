#include <numeric>

#include "analysis/explain/critical_path.h"
#include "analysis/explain/explanation.h"
#include "analysis/explain/period.h"
#include "unit/support.h"
#include "unit/trace_builder.h"

namespace igt {
namespace {

// A host thread that launches on three streams, and now and then waits for one.
Trace any_program() {
  TraceBuilder file;
  const uint32_t launch = file.name("cudaLaunchKernel"), wait = file.name("cudaStreamSynchronize");
  std::vector<Call> calls;
  std::vector<Work> works;
  std::array<int64_t, 4> free_ns{};
  int64_t now_ns = 1000;
  for (uint32_t id = 1, count = 1 + any_index(60); id <= count; ++id) {
    const auto stream = static_cast<uint32_t>(any_between(1, 3));
    Call& call = calls.emplace_back();
    call.start_ns = now_ns + any_of_width(16);
    call.duration_ns = 1 + any_of_width(12);
    call.process = call.thread = 1;
    call.correlation = id;
    call.api = Api::kCuda;
    if (id > 1 && any_index(4) == 0) {
      std::tie(call.name, call.category, call.stream) = std::tuple(wait, Category::kWait, stream);
      call.duration_ns += std::max<int64_t>(0, free_ns[stream] - call.start_ns);
    } else {
      std::tie(call.name, call.category) = std::pair(launch, Category::kLaunch);
      const int64_t start_ns = std::max(call.start_ns, free_ns[stream]) + 1 + any_of_width(12);
      Work& work = works.emplace_back(kernel_at(start_ns, 1 + any_of_width(17)));
      std::tie(work.stream, work.correlation) = std::tie(stream, id);
      free_ns[stream] = start_ns + work.duration_ns;
    }
    now_ns = call.start_ns + call.duration_ns;
  }
  file.add(calls);
  file.add(works);
  return trace_of(file.finish());
}

void for_any_slice(const std::function<void(const Slice&)>& check) {
  for_all([&] {
    Trace trace = any_program();
    int slices = 0;
    for_each_slice(trace, [&](Slice& slice) {
      if (slice.ops.empty()) return;
      ++slices;
      find_dependencies(slice);
      check(slice);
    });
    HOLDS(slices == 1);
  });
}

TEST(TimeSplit, agrees_with_looking_at_each_nanosecond) {
  for_all([] {
    std::array<unsigned, 1000> sets{};
    TimeSplitter splitter;
    int64_t start_ns = 0, last_ns = 0, gaps_ns = 0;
    for (size_t left = 1 + any_index(20); left > 0; --left) {
      const auto use = static_cast<Use>(any_index(3));
      const int64_t end_ns = start_ns + any_between(0, 60);
      gaps_ns += splitter.add(use, start_ns, end_ns);
      for (int64_t ns = start_ns; ns < end_ns; ++ns) sets[ns] |= TimeSplit::bit(use);
      last_ns = std::max(last_ns, end_ns);
      start_ns += any_between(0, 40);
    }
    std::array<int64_t, 8> expected{};
    for (int64_t ns = 0; ns < last_ns; ++ns) ++expected[sets[ns]];
    HOLDS(splitter.finish().by_set == expected);
    HOLDS(gaps_ns == expected[0]);
  });
}

TEST(HostRanges, agree_with_looking_at_each_nanosecond) {
  for_all([] {
    Slice slice;
    std::array<uint32_t, 500> innermost{};
    Range range;
    for (size_t left = any_index(12); left > 0; --left) {
      range.start_ns += any_between(1, 30);
      range.duration_ns = any_between(0, 100);
      range.name = 1 + static_cast<uint32_t>(any_index(4));
      slice.ranges.push_back(range);
      std::fill_n(innermost.begin() + range.start_ns, range.duration_ns, range.name);
    }
    const int64_t from_ns = any_between(0, 200), to_ns = from_ns + any_between(0, 200);
    slice.steps.emplace_back().start_ns = to_ns;
    slice.timing.steps.emplace_back();
    std::map<uint32_t, int64_t> expected;
    for (int64_t ns = from_ns; ns < to_ns; ++ns) ++expected[innermost[ns]];
    HOLDS(HostRanges(slice).before(0, from_ns) == expected);
  });
}

TEST(Simulation, with_nothing_changed_ends_when_the_run_did) {
  for_any_slice([](const Slice& slice) {
    int64_t end_ns = slice.steps.back().end_ns();
    for (const Op& op : slice.ops) end_ns = std::max(end_ns, op.end_ns());
    HOLDS(simulated_end_ns(slice, slice.timing) == end_ns);
  });
}

TEST(Simulation, a_shorter_kernel_saves_no_more_than_it_lost) {
  for_any_slice([](const Slice& slice) {
    Timing changed = slice.timing;
    int64_t& duration_ns = changed.ops[any_index(changed.ops.size())].duration_ns;
    const int64_t cut_ns = any_between(0, duration_ns);
    duration_ns -= cut_ns;
    const int64_t saved_ns =
        simulated_end_ns(slice, slice.timing) - simulated_end_ns(slice, changed);
    HOLDS(saved_ns >= 0 && saved_ns <= cut_ns);
  });
}

TEST(Explanation, the_path_adds_up_to_the_span_and_the_causes_to_the_idle_time) {
  for_all([] {
    Trace trace = any_program();
    const Summary summary = summarize(trace, {});
    const Explanation explanation = explain(trace, summary, true);
    const auto& device = summary.devices.begin()->second;
    int64_t path_ns = 0, blamed_ns = 0;
    for (const auto& [link, time] : explanation.critical_path) path_ns += time.total_ns;
    for (const auto& time : explanation.devices.begin()->second.idle) blamed_ns += time.total_ns;
    HOLDS(path_ns == device.span_ns);
    HOLDS(blamed_ns == device.span_ns - device.busy_ns);
  });
}

TEST(Repetition, a_loop_is_found_between_a_start_and_an_end_of_other_kernels) {
  for_all([] {
    std::vector<uint32_t> round(1 + any_index(40));
    for (uint32_t& name : round) name = static_cast<uint32_t>(any_between(1, 6));
    // Every third is there once, so that no shorter loop explains it.
    for (size_t i = 0; i < round.size(); i += 3) round[i] = static_cast<uint32_t>(10 + i);
    std::vector<uint32_t> sequence(any_index(round.size()));
    std::iota(sequence.begin(), sequence.end(), 100);
    for (int64_t left = any_between(5, 30); left > 0; --left)
      sequence.insert(sequence.end(), round.begin(), round.end());
    sequence.push_back(99);
    const auto found = find_repetition(sequence);
    HOLDS(found && found->length == round.size());
  });
}

TEST(Repetition, a_kernel_of_both_passes_does_not_halve_the_step) {
  std::vector<uint32_t> sequence;
  for (int step = 0; step < 16; ++step) {
    for (const auto& [first, layers] : {std::pair(10U, 20), std::pair(20U, 19)}) {
      sequence.insert(sequence.end(), {1, first + 5});
      for (int i = 0; i < layers; ++i)
        sequence.insert(sequence.end(), {first, first + 1, first + 2});
    }
  }
  EXPECT_EQ(find_repetition(sequence).value_or(Repetition()).length, 4U + 3 * 39);
}

TEST(Repetition, kernels_that_each_run_once_have_none) {
  std::vector<uint32_t> sequence(500);
  std::iota(sequence.begin(), sequence.end(), 1);
  EXPECT_FALSE(find_repetition(sequence));
}

}  // namespace
}  // namespace igt
