#include <gtest/gtest.h>

#include "analysis/explain/explanation.h"
#include "analysis/stacks/stack_report.h"
#include "base/cpp_names.h"
#include "model/frame_ids.h"
#include "record/sampling/sample_beat.h"
#include "stacks/tidying.h"
#include "unit/property.h"
#include "unit/trace_builder.h"

namespace igt {
namespace {

// Frame n is inside any before it, and all are lines of one Python file.
void add_any_frames(TraceBuilder& builder, uint32_t count) {
  const uint32_t file = builder.name("train.py");
  std::vector<Frame> frames;
  for (uint32_t id = 1; id <= count; ++id) {
    frames.push_back({id, static_cast<uint32_t>(any_index(id)), builder.name("f" + any_text()),
                      file, id, 0, Frame::kPython});
  }
  builder.add(frames);
}

TEST(Stacks, names_lose_their_results_templates_and_parameters) {
  for (const auto& [name, wanted] : std::map<std::string, std::string>{
           {"main", "main"},
           {"poll@@GLIBC_2.2.5", "poll"},
           {"std::vector<int, std::allocator<int> > a::b<c<d> >(e (*)(f)) const", "a::b"},
           {"(anonymous namespace)::step(int) [clone .cold]", "step"},
           {"at::_ops::add__Tensor::call(at::Tensor&, at::Tensor const&)",
            "at::_ops::add__Tensor::call"},
           {"Tensor::operator()(int) const", "Tensor::operator()"},
           {"bool operator< <int>(A<int>, A<int>)", "operator<"},
           {"operator new(unsigned long)", "operator new"}}) {
    EXPECT_EQ(short_function_name(name), wanted);
  }
  for_all([] {
    const std::string name = any_bytes();
    HOLDS(short_function_name(name).size() <= name.size());
  });
}

TEST(Stacks, an_operator_is_told_from_its_overload) {
  using namespace std::string_view_literals;
  const auto names = operator_names_in(
      "\0_to_copy(Tensor self) -> Tensor\0aten::add_.Tensor(Tensor(a!) self) -> Tensor(a!)\0"
      "other\0sum.dim_IntList(Tensor self) -> Tensor"sv);
  EXPECT_EQ(names,
            (std::map<std::string, std::string>{
                {"_to_copy", "_to_copy"}, {"add__Tensor", "add_"}, {"sum_dim_IntList", "sum"}}));
}

TEST(Stacks, folded_lines_hold_all_gpu_time_whatever_the_names) {
  for_all([] {
    TraceBuilder builder;
    const auto count = static_cast<uint32_t>(any_between(1, 20));
    add_any_frames(builder, count);
    std::vector<Work> work;
    int64_t total_ns = 0;
    for (int64_t left = any_between(1, 30); left > 0; --left) {
      work.push_back(
          kernel_at(any_between(1, 1000), any_between(1, 1000), builder.name(any_text())));
      work.back().stack = static_cast<uint32_t>(any_between(1, count));
      total_ns += work.back().duration_ns;
    }
    builder.add(work);
    const StackNode root = builder.summary().stacks;
    HOLDS(root.total.gpu_ns == total_ns);
    write_folded(root, StackWeight::kGpu, [&](std::string_view line) {
      HOLDS(line.find('\n') == line.size() - 1);
      total_ns -= std::stoll(std::string(line.substr(line.rfind(' '))));
    });
    HOLDS(total_ns == 0);
  });
}

TEST(Stacks, each_idle_moment_goes_to_the_sample_that_covers_it) {
  for_all([] {
    TraceBuilder builder;
    add_any_frames(builder, 4);
    std::vector<Call> calls;
    std::vector<Work> work;
    std::vector<bool> is_idle(1000);
    for (int64_t left = any_between(2, 10); left > 0; --left) {
      if (!work.empty())
        is_idle.resize(is_idle.size() + static_cast<size_t>(any_between(2, 50)), true);
      Work& kernel =
          work.emplace_back(kernel_at(static_cast<int64_t>(is_idle.size()), any_between(1, 20)));
      is_idle.resize(is_idle.size() + static_cast<size_t>(kernel.duration_ns));
      Call& call = calls.emplace_back(Call{kernel.start_ns - 1, 1, kOtherName, 1, 7});
      call.correlation = kernel.correlation = static_cast<uint32_t>(left);
      call.category = Category::kLaunch;
    }
    std::vector<HostSample> samples;
    std::map<uint32_t, int64_t> wanted, found;
    for (size_t at = 990; at < is_idle.size();) {
      const auto line = static_cast<uint32_t>(any_between(1, 4));
      const size_t end = std::min(is_idle.size(), at + 1 + any_index(40));
      const HostSample own{static_cast<int64_t>(at), static_cast<int64_t>(end - at), 1, 7, line};
      samples.insert(samples.end(), {own, {own.start_ns, own.duration_ns, 1, 8, 1}});
      for (; at < end; ++at) {
        if (is_idle[at]) ++wanted[line];
      }
    }
    builder.add(calls);
    builder.add(samples);
    builder.add(work);
    Trace trace = trace_of(builder.finish());
    for (const auto& [place, idle] : explain(trace, summarize(trace, {}), true).host_in_gaps)
      found[place.line] = idle.idle_ns;
    HOLDS(found == wanted);
  });
}

TEST(Stacks, a_beat_is_steady_while_few_samples_with_python_frames_follow_a_sleep) {
  for_all([] {
    const int64_t interval_ns = any_between(100'000, 100'000'000);
    SampleBeat beat(interval_ns);
    int64_t time_ns = interval_ns;
    HOLDS(!beat.is_steady());
    for (int phase = 0; phase < 4; ++phase) {
      const bool sleeps_often = any_index(2) == 0, has_python = any_index(4) != 0;
      const int64_t burst = sleeps_often ? any_between(1, 3) : any_between(5, 100);
      for (int sample = 0; sample < 128; ++sample) {
        time_ns += interval_ns + (sample % burst == 0 ? 100'000 : sample % 7 * 1000);
        beat.count(time_ns, has_python);
      }
      HOLDS(beat.is_steady() == !(sleeps_often && has_python));
      HOLDS(beat.next_written_ns() > time_ns + interval_ns);
    }
  });
}

}  // namespace
}  // namespace igt
