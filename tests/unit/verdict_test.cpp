#include "unit/counter_trace.h"

namespace igt {
namespace {

using Values = CounterTrace::Values;
using Launch = std::function<void(Work&)>;

Summary summary_with(const Values& values, const Launch& change = {}) {
  CounterTrace trace("inject");
  if (change) change(trace.work);
  trace.launch_with(with_idle_units(values));
  return trace.summary();
}

Verdict verdict_with(const Values& values, const Launch& change = {}) {
  return verdict_on(profile_of(summary_with(values, change))).value();
}

Verdict verdict_without(const std::string& unit, const Values& values) {
  Values read = with_idle_units(values);
  read.erase(unit + "_utilization");
  CounterTrace trace("poll");
  trace.launch_with(read);
  return verdict_on(profile_of(trace.summary())).value();
}

std::string tips_with(const Values& values, const Launch& change = {}) {
  std::vector<std::string> rules;
  for (const Verdict::Tip& tip : verdict_with(values, change).tips) rules.push_back(tip.rule);
  return join(rules, " ");
}

Roofline roofline_with(const Values& values) {
  return roofline_of(profile_of(summary_with(values)), verdict_with(values)).value();
}

void use_shared_memory(Work& work) { work.static_shared_bytes = 4096; }

TEST(Verdict, names_the_busiest_unit_of_each_side) {
  const Verdict memory = verdict_with({{"dram_utilization", 90}, {"issue_utilization", 70}});
  EXPECT_EQ(memory.bound, Verdict::Bound::kMemory);
  EXPECT_EQ(memory.reason,
            "Bound by memory: device memory at 90% of peak, instruction issue at 70% of peak.");
  const Verdict compute = verdict_with({{"l2_utilization", 70}, {"tensor_utilization", 80}});
  EXPECT_EQ(compute.bound, Verdict::Bound::kCompute);
  EXPECT_EQ(compute.compute.unit, "tensor");
  EXPECT_EQ(compute.memory.unit, "l2");
  EXPECT_FALSE(compute.estimated);
}

TEST(Verdict, is_latency_where_no_unit_reaches_sixty_percent) {
  EXPECT_EQ(verdict_with({{"dram_utilization", 59}}).bound, Verdict::Bound::kLatency);
  EXPECT_EQ(verdict_with({{"dram_utilization", 60}}).bound, Verdict::Bound::kMemory);
}

TEST(Verdict, reads_a_metric_that_was_asked_for_by_its_alias) {
  EXPECT_EQ(verdict_without("fp64", {{"double_precision_fu_utilization", 90}}).compute.unit,
            "fp64");
}

TEST(Verdict, is_not_latency_where_a_unit_that_could_be_the_limit_was_not_read) {
  for (const char* unit : {"tensor", "fp32", "fp64", "integer", "sfu", "dram", "tex"}) {
    const Verdict verdict = verdict_without(unit, {{"issue_utilization", 35}, {"waves", 0.4}});
    EXPECT_EQ(verdict.bound, Verdict::Bound::kUnknown) << unit;
    EXPECT_EQ(verdict.unread.at(0).unit, unit);
    EXPECT_TRUE(verdict.tips.empty()) << unit;
  }
}

TEST(Verdict, needs_no_reading_of_a_unit_that_cannot_be_busy) {
  EXPECT_EQ(verdict_without("integer", {{"issue_utilization", 25}}).bound,
            Verdict::Bound::kLatency);
  EXPECT_EQ(verdict_without("fp64", {{"sm_utilization", 10}}).bound, Verdict::Bound::kLatency);
  EXPECT_EQ(verdict_without("dram", {{"sm_utilization", 10}}).bound, Verdict::Bound::kUnknown);
}

TEST(Verdict, names_a_busy_unit_though_another_was_not_read) {
  EXPECT_EQ(verdict_without("fp64", {{"dram_utilization", 85}}).bound, Verdict::Bound::kMemory);
}

TEST(Verdict, is_not_given_without_the_main_units) {
  for (const char* unread : {"issue_utilization", "l1_utilization", "l2_utilization"}) {
    Values values = with_idle_units({});
    values.erase(unread);
    CounterTrace trace("inject");
    trace.launch_with(values);
    EXPECT_FALSE(verdict_on(profile_of(trace.summary()))) << unread;
  }
}

TEST(Verdict, from_estimates_is_an_estimate) {
  CounterTrace trace("poll");
  trace.launch_with(with_idle_units({}), 1, Reading::kOverlapped);
  EXPECT_TRUE(verdict_on(profile_of(trace.summary())).value().estimated);
}

TEST(Tips, with_no_evidence_point_to_the_source) { EXPECT_EQ(tips_with({}), "look-closer"); }

TEST(Tips, a_low_l2_hit_rate_matters_only_with_bandwidth_to_spare) {
  EXPECT_EQ(tips_with({{"l2_hit_rate", 20}, {"dram_utilization", 35}}), "traversal-order");
  EXPECT_EQ(tips_with({{"l2_hit_rate", 20}, {"dram_utilization", 90}}), "fewer-bytes");
  EXPECT_EQ(tips_with({{"l2_hit_rate", 20}, {"dram_utilization", 2}}), "look-closer");
  EXPECT_EQ(tips_with({{"l2_hit_rate", 80}, {"dram_utilization", 35}}), "look-closer");
}

TEST(Tips, low_efficiency_of_loads_or_stores_points_to_the_layout) {
  const Values strided{{"gld_efficiency", 25}, {"dram_utilization", 80}};
  EXPECT_EQ(tips_with(strided), "load-layout fewer-bytes");
  EXPECT_CONTAINS(verdict_with(strided).tips[0].text, "Loads use only 25%");
  EXPECT_CONTAINS(verdict_with(strided).tips[0].text, "structure of arrays");
  EXPECT_EQ(tips_with({{"gld_efficiency", 95}, {"gst_efficiency", 25}, {"l2_utilization", 30}}),
            "store-layout");
  EXPECT_EQ(tips_with({{"gld_efficiency", 25}}), "look-closer");  // it hardly uses memory
}

TEST(Tips, scattered_requests_stand_in_for_load_efficiency_where_that_was_not_read) {
  Values values{{"l2_sectors_per_request", 1.1}, {"l2_utilization", 30}};
  EXPECT_EQ(tips_with(values), "scattered-access");
  values["gld_efficiency"] = 95;
  EXPECT_EQ(tips_with(values), "look-closer");
}

TEST(Tips, requests_to_l2_are_not_blamed_where_shared_memory_is_the_limit) {
  EXPECT_EQ(tips_with({{"l2_sectors_per_request", 1.7}, {"l1_utilization", 80}}, use_shared_memory),
            "shared-traffic");
}

TEST(Tips, nor_where_the_only_busy_memory_is_shared) {
  const Values values{
      {"l2_sectors_per_request", 1.7}, {"l1_utilization", 70}, {"issue_utilization", 75}};
  EXPECT_EQ(tips_with(values, use_shared_memory), "fewer-instructions");
}

TEST(Tips, a_small_grid_comes_in_place_of_the_waiting_that_it_causes) {
  Values values{{"waves", 0.02}, {"stall_memory_dependency", 80}, {"sm_efficiency", 3}};
  EXPECT_EQ(tips_with(values), "small-grid");
  EXPECT_CONTAINS(verdict_with(values).tips[0].text, "2% of the device, and SM efficiency is 3%");
  values["waves"] = 4;
  EXPECT_EQ(tips_with(values), "memory-latency");
}

TEST(Tips, a_busy_l1_is_repeated_loads_unless_the_kernel_has_shared_memory) {
  Values values{{"l1_utilization", 88}, {"l1_hit_rate", 90}};
  EXPECT_EQ(tips_with(values), "repeated-loads");
  EXPECT_EQ(tips_with(values, use_shared_memory), "shared-traffic");
  values["l1_hit_rate"] = 10;
  EXPECT_EQ(tips_with(values), "look-closer");
}

TEST(Tips, low_occupancy_names_its_limit) {
  const auto many_registers = [](Work& work) { work.registers = 128; };
  EXPECT_CONTAINS(verdict_with({}, many_registers).tips[0].text,
                  "cannot pass 25%, because of its registers");
  EXPECT_EQ(tips_with({{"tensor_utilization", 90}}, many_registers), "tensor-cores");
}

TEST(Tips, each_other_cause_has_its_own) {
  EXPECT_EQ(tips_with({}, [](Work& work) { work.duration_ns = 2000; }), "short-launch");
  EXPECT_EQ(tips_with({{"waves", 4}, {"sm_utilization", 40}}), "uneven-blocks");
  EXPECT_EQ(tips_with({{"stall_sync", 40}}), "barriers");
  EXPECT_EQ(tips_with({{"warp_execution_efficiency", 30}}), "divergence");
  EXPECT_EQ(tips_with({{"fp64_utilization", 90}}), "double-precision");
  EXPECT_EQ(tips_with({{"sfu_utilization", 90}}), "special-functions");
  EXPECT_EQ(tips_with({{"integer_utilization", 90}}), "fewer-instructions");
}

// In 100 us: 400 MB of a peak of 5 TB/s, and 600 MFLOP of a peak of 60 TFLOP/s.
Values streaming_kernel() {
  return {{"dram_read_bytes", 3e8}, {"dram_write_bytes", 1e8}, {"dram_throughput", 4e12},
          {"dram_utilization", 80}, {"flop_count_sp", 6e8},    {"flop_sp_efficiency", 10}};
}

TEST(Roofline, gives_the_point_the_peak_and_the_ridge) {
  const Roofline roofline = roofline_with(streaming_kernel());
  EXPECT_TRUE(roofline.under_memory_roof);
  EXPECT_DOUBLE_EQ(roofline.percent_of_roof, 80);
  const Roofline::Point point = roofline.point.value();
  EXPECT_EQ(point.precision, "fp32");
  EXPECT_DOUBLE_EQ(point.flop_per_second, 6e12);
  EXPECT_DOUBLE_EQ(point.peak_flop_per_second, 60e12);
  EXPECT_DOUBLE_EQ(point.flop_per_byte.value(), 1.5);
  EXPECT_DOUBLE_EQ(point.ridge_flop_per_byte.value(), 12);
}

TEST(Roofline, is_of_the_precision_with_the_most_operations) {
  Values values = streaming_kernel();
  values.insert({{"flop_count_tensor", 9e10}, {"tensor_utilization", 90}});
  const Roofline roofline = roofline_with(values);
  EXPECT_EQ(roofline.point.value().precision, "tensor");
  EXPECT_FALSE(roofline.under_memory_roof);
  EXPECT_DOUBLE_EQ(roofline.percent_of_roof, 90);
}

TEST(Roofline, has_a_roof_and_no_point_where_operations_were_not_counted) {
  const Roofline roofline = roofline_with({{"issue_utilization", 70}});
  EXPECT_DOUBLE_EQ(roofline.percent_of_roof, 70);
  EXPECT_FALSE(roofline.point);
}

}  // namespace
}  // namespace igt
