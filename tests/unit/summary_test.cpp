// From a trace to the tables of its report.
#include "unit/support.h"
#include "unit/trace_builder.h"

namespace igt {
namespace {

class Summaries : public testing::Test {
 protected:
  const Report& report() {
    summary = file.summary(options.summary);
    return report_ = make_summary_report(summary, options);
  }

  std::string warnings() { return join(report().warnings, "\n"); }

  // One run of --repeat, with the times of its kernels.
  void add_run(const std::vector<std::pair<uint32_t, int64_t>>& kernels, uint32_t exit_status = 0) {
    const int64_t start_ns = int64_t{1'000'000} * ++runs_;
    file.add<igt::Run>({{start_ns, 900'000, runs_, 4000, exit_status, 1}}, 0);
    for (const auto& [name, ns] : kernels) file.add<Work>({kernel_at(start_ns, ns, name)}, runs_);
  }

  TraceBuilder file;
  const uint32_t blur = file.name("blur");
  const uint32_t gemm = file.name("gemm");
  ReportOptions options;
  Summary summary;

 private:
  Report report_;
  uint16_t runs_ = 0;
};

TEST_F(Summaries, two_kernels_overlapping_on_one_stream_are_both_shown_and_busy_once) {
  file.add<Work>({kernel_at(100, 50, blur), kernel_at(130, 70, gemm), kernel_at(300, 10, blur)});
  EXPECT_EQ(column(report(), "kernels", "name"), R"("gemm" "blur")");
  EXPECT_EQ(column(report(), "kernels", "total_ns"), "70 60");
  EXPECT_EQ(column(report(), "devices", "busy_ns"), "110");
  EXPECT_EQ(column(report(), "devices", "idle_ns"), "100");
}

TEST_F(Summaries, work_stored_far_out_of_order_still_gives_exact_busy_time) {
  constexpr int64_t kKernels = 300'000;
  std::vector<Work> work;
  for (int64_t i = 0; i < kKernels; ++i) {
    work.push_back(kernel_at(100 * i, 40, blur));
    if (work.size() == 10'000) file.add(std::exchange(work, {}));
  }
  file.add<Work>({kernel_at(20, 50, gemm), kernel_at(210, 10, gemm)});

  Trace trace = trace_of(file.finish());
  Summarizer one_pass(trace.catalog(), {});
  trace.read([&](const Rows& rows, uint16_t run) { one_pass.add(rows, run); });
  ASSERT_FALSE(one_pass.summary().devices_exact());

  const DeviceStats device = summarize(trace, {}).devices.begin()->second;
  EXPECT_TRUE(device.busy_exact);
  EXPECT_EQ(device.busy_ns, 40 * kKernels + 30);
}

TEST_F(Summaries, untimed_work_is_counted_and_has_no_times) {
  Work untimed = kernel_at(5000, 0, gemm);
  untimed.flags = Work::kUntimed;
  file.add<Work>({kernel_at(100, 50, blur), untimed});
  EXPECT_EQ(column(report(), "kernels", "calls"), "1 1");
  EXPECT_EQ(column(report(), "kernels", "min_ns"), "50 null");
  EXPECT_EQ(column(report(), "kernels", "p50_ns"), "50 null");
  EXPECT_EQ(column(report(), "devices", "span_ns"), "50");
}

TEST_F(Summaries, bandwidth_is_by_direction_and_of_timed_copies_only) {
  std::vector<Work> copies{kernel_at(0, 1000), kernel_at(0, 0), kernel_at(0, 500)};
  for (Work& copy : copies) {
    copy.kind = WorkKind::kCopy;
    copy.direction = Direction::kHostToDevice;
    copy.bytes = 4000;
  }
  copies[1].flags = Work::kUntimed;
  copies[2].direction = Direction::kDeviceToHost;
  file.add(copies);
  EXPECT_EQ(column(report(), "copies", "direction"), R"("HtoD" "DtoH")");
  EXPECT_EQ(column(report(), "copies", "bytes"), "8000 4000");
  EXPECT_EQ(column(report(), "copies", "bytes_per_second"), "4000000000.0 8000000000.0");
}

TEST_F(Summaries, top_cuts_the_list_and_not_the_totals) {
  file.add<Work>({kernel_at(0, 5, blur), kernel_at(10, 7, gemm)});
  options.top = 1;
  EXPECT_EQ(column(report(), "kernels", "name"), R"("gemm")");
  EXPECT_CONTAINS(field(report(), "totals"), R"("kernels":2,"kernel_ns":12)");
}

TEST_F(Summaries, a_kernel_filter_leaves_busy_time_whole_and_warns_when_nothing_matches) {
  file.add<Work>({kernel_at(0, 5, blur), kernel_at(10, 7, gemm)});
  options.summary.kernels.emplace("^bl");
  EXPECT_EQ(column(report(), "kernels", "name"), R"("blur")");
  EXPECT_EQ(column(report(), "devices", "busy_ns"), "12");
  options.summary.kernels.emplace("attention");
  EXPECT_EQ(warnings(), "--kernel 'attention' matched no kernel");
}

TEST_F(Summaries, a_range_holds_the_work_of_inner_ranges_once_even_in_a_recursion) {
  const uint32_t name = file.name("solve");
  file.add<Scope>({{1, 0, name, 0}, {2, 1, name, 0}});
  std::vector<Work> work{kernel_at(0, 5, blur), kernel_at(10, 7, blur), kernel_at(20, 100, blur)};
  work[0].scope = 1;
  work[1].scope = 2;
  file.add(work);
  EXPECT_EQ(column(report(), "ranges", "name"), R"("solve")");
  EXPECT_EQ(column(report(), "ranges", "kernel_ns"), "12");
}

TEST_F(Summaries, the_range_tree_heads_work_outside_every_range_in_text_only) {
  Work inside = kernel_at(0, 5, blur);
  inside.scope = file.scope(0, "step");
  file.add<Work>({inside, kernel_at(10, 7, gemm)});
  options.summary.range_tree = true;
  EXPECT_EQ(column(report(), "range_tree", "name"), R"("step" "blur" "gemm")");
  EXPECT_EQ(column(report(), "range_tree", "path"), R"([] ["step"] [])");
  const std::string text = rendered(report(), Format::kText);
  EXPECT_CONTAINS(text, "7ns  Outside every range\n");
  EXPECT_CONTAINS(text.substr(std::min(text.find("Outside"), text.size())), "7ns    gemm\n");
}

TEST_F(Summaries, a_failed_launch_shows_only_the_arguments_that_its_api_has) {
  const uint32_t call = file.name("launch");
  const uint32_t error = file.name("invalid");
  const Shape shape{8, 1, 1, 0, 0, 0, 0};
  file.add<FailedLaunch>({{1, shape, blur, call, error, 1, 1, 1, Api::kCuda},
                          {2, shape, blur, call, error, 1, 1, 2, Api::kCuda},
                          {3, shape, gemm, call, error, 1, 1, 3, Api::kOpenCl}});
  EXPECT_EQ(column(report(), "failed_launches", "calls"), "2 1");
  EXPECT_EQ(column(report(), "failed_launches", "grid"), "[8,1,1] null");
  EXPECT_EQ(column(report(), "failed_launches", "global_size"), "null [8,1,1]");
  EXPECT_EQ(column(report(), "failed_launches", "block"), "[0,0,0] null");
  EXPECT_EQ(column(report(), "failed_launches", "dynamic_shared_bytes"), "0 null");
}

TEST_F(Summaries, a_loss_makes_the_report_incomplete_and_an_anomaly_does_not) {
  file.add<Work>({kernel_at(0, 5, blur)});
  file.add<Tally>({{"unclosed_ranges", 2, 0}}, 0);
  EXPECT_EQ(field(report(), "complete"), "true");
  file.add<Tally>({{"ring_full", 1, 1}}, 0);
  file.add<Tally>({{"ring_full", 3, 1}}, 0);
  EXPECT_EQ(field(report(), "complete"), "false");
  EXPECT_EQ(field(report(), "losses"), R"({"ring_full":3})");
  EXPECT_CONTAINS(warnings(), "could not keep up");
}

TEST_F(Summaries, a_program_that_never_touches_a_gpu_gets_the_usual_causes) {
  EXPECT_CONTAINS(warnings(), "never used CUDA or OpenCL");
  file.add<Fact>({{"sudo", "true"}}, 0);
  EXPECT_CONTAINS(warnings(), "lost Python environment");
}

TEST_F(Summaries, work_that_never_finished_is_not_called_no_work) {
  file.add<Tally>({{"missing_work", 1, 1}}, 0);
  EXPECT_EQ(report().warnings.size(), 1U);
  EXPECT_CONTAINS(warnings(), "never reported as done");
}

TEST_F(Summaries, lost_data_is_not_blamed_on_the_program) {
  file.add<Tally>({{"missing_work", 5, 1}, {"ring_full", 9, 1}}, 0);
  EXPECT_EQ(report().warnings.size(), 2U);
  EXPECT_FALSE(contains(warnings(), "Wait for the device"));
}

TEST_F(Summaries, a_trace_pattern_that_matched_no_call_is_named) {
  file.add<Fact>({{"option.trace", "gpu,cudaMem*,cudaTypo"}}, 0);
  file.add<Call>({{1, 1, file.name("cudaMemcpy")}});
  EXPECT_TRUE(starts_with(warnings(), "--trace cudaTypo matched no call")) << warnings();
}

TEST_F(Summaries, more_names_than_the_cap_become_other_and_totals_stay_exact) {
  constexpr uint32_t kNames = 270'000;
  std::vector<Work> work;
  for (uint32_t i = 1; i <= kNames; ++i) {
    work.push_back(kernel_at(i, 3, 100 + i));
    if (work.size() == 10'000) file.add(std::exchange(work, {}));
  }
  const Report& made = report();
  EXPECT_EQ(kernel(summary, "(other)").calls() + summary.work.size() - 1, kNames);
  EXPECT_CONTAINS(field(made, "totals"), R"("kernels":270000,"kernel_ns":810000)");
}

TEST_F(Summaries, repeats_give_the_mean_and_sample_variance_of_each_kernels_time_per_run) {
  add_run({{blur, 400}, {blur, 500}});
  add_run({{blur, 1000}});
  add_run({{blur, 1100}});
  EXPECT_EQ(column(report(), "repeats", "mean_ns"), "1000");
  EXPECT_EQ(column(report(), "repeats", "variance_ns2"), "10000.0");
  EXPECT_EQ(column(report(), "repeats", "spread_pct"), "10.0");
  EXPECT_EQ(column(report(), "kernels", "calls"), "4");
  EXPECT_EQ(column(report(), "devices", "span_ns"), "2600");  // not the time between runs
}

TEST_F(Summaries, a_spread_of_fifteen_percent_passes) {
  for (const int64_t ns : {850, 1000, 1150}) add_run({{blur, ns}});
  EXPECT_EQ(warnings(), "");
}

TEST_F(Summaries, a_spread_above_fifteen_percent_is_warned_of) {
  for (const int64_t ns : {840, 1000, 1160}) add_run({{blur, ns}, {gemm, 5000}});
  EXPECT_CONTAINS(warnings(), "above 15% for 1 kernel, and 16% for blur");
}

TEST_F(Summaries, a_failed_run_is_left_out_of_repeats_and_an_absent_kernel_counts_as_zero) {
  add_run({{blur, 1000}, {gemm, 600}});
  add_run({{blur, 7}}, 1);
  add_run({{blur, 1000}});
  EXPECT_EQ(column(report(), "repeats", "runs"), "2 2");
  EXPECT_EQ(column(report(), "repeats", "mean_ns"), "1000 300");
  EXPECT_EQ(column(report(), "repeats", "min_ns"), "1000 0");
}

TEST_F(Summaries, two_symbols_that_read_alike_are_one_kernel_in_repeats) {
  const uint32_t twin = file.name("blur");
  add_run({{blur, 100}, {twin, 900}});
  add_run({{blur, 900}, {twin, 100}});
  EXPECT_EQ(column(report(), "repeats", "variance_ns2"), "0.0");
}

TEST(Merging, two_summaries_add_up_to_that_of_one_trace_with_both_runs) {
  for_all([] {
    std::array<TraceBuilder, 3> files;  // the first run, the second, and both
    for (TraceBuilder& file : files) {
      for (const char* name : {"a", "b", "c"}) file.scope(0, name);
    }
    for (uint16_t run = 1; run <= 2; ++run) {
      std::vector<Work> work(any_index(15));
      std::vector<Call> calls;
      std::vector<Range> ranges;
      for (Work& each : work) {
        const auto name = static_cast<uint32_t>(any_between(2, 4));
        each = kernel_at(int64_t{10'000} * run + any_between(0, 999), any_of_width(10), name);
        each.kind = static_cast<WorkKind>(any_index(3));
        each.scope = static_cast<uint32_t>(any_index(4));
        each.bytes = any_of_width(20);
        calls.push_back(
            {each.start_ns, any_of_width(10), name, 1, 1, 1, 0, 0, each.scope.number()});
        ranges.push_back({each.start_ns, any_of_width(10), 0, name, 0, 1, 1, 1, name - 1});
      }
      for (TraceBuilder* file : {&files[run - 1], &files[2]}) {
        file->add(work, run);
        file->add(calls, run);
        file->add(ranges, run);
      }
    }
    ReportOptions options;
    options.summary.range_tree = true;
    Summary merged = files[0].summary(options.summary);
    merged.merge(files[1].summary(options.summary));
    Summary whole = files[2].summary(options.summary);
    merged.processes = whole.processes;  // each file has its own
    HOLDS(rendered(make_summary_report(merged, options), Format::kJson) ==
          rendered(make_summary_report(whole, options), Format::kJson));
  });
}

}  // namespace
}  // namespace igt
