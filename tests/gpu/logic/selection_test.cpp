#include "collect/trace/cuda/counters/selection.h"

#include <gtest/gtest.h>

#include "format/collect_settings.h"
#include "gpu/collectives.h"

namespace igt {
namespace {

// Each letter is a launch of the kernel of that name, a nanosecond after the last. Those that are
// not chosen become dots.
std::string chosen_of(std::string launches, const CounterSettings& settings,
                      const std::string& expression = "") {
  Selection selection(settings, expression);
  for (size_t i = 0; i < launches.size(); ++i) {
    if (!selection.select(launches.substr(i, 1), static_cast<int64_t>(i))) launches[i] = '.';
  }
  return launches;
}

TEST(Selection, with_no_option_every_launch_is_chosen) { EXPECT_EQ(chosen_of("ABAB", {}), "ABAB"); }

TEST(Selection, the_time_runs_from_its_start_to_just_before_its_end) {
  CounterSettings settings;
  settings.from_ns = 2;
  settings.to_ns = 5;
  EXPECT_EQ(chosen_of("AAAAAAA", settings), "..AAA..");
}

TEST(Selection, skip_and_count_are_of_the_launches_that_pass_the_other_filters) {
  CounterSettings settings;
  settings.launch_skip = 1;
  EXPECT_EQ(chosen_of("ABABABABAB", settings), ".BABABABAB");
  settings.launch_count = 2;
  EXPECT_EQ(chosen_of("ABABABABAB", settings), ".BA.......");
  EXPECT_EQ(chosen_of("ABABABABAB", settings, "B"), "...B.B....");
  settings.from_ns = 2;
  EXPECT_EQ(chosen_of("ABABABABAB", settings, "B"), ".....B.B..");
}

TEST(Selection, the_expression_is_for_the_name_that_reports_show) {
  Selection selection({}, R"(^blur\(float)");
  EXPECT_TRUE(selection.select("_Z4blurPfi", 0));
  EXPECT_FALSE(selection.select("_Z4blurPdi", 0));
}

TEST(Selection, each_kernel_keeps_an_id_of_its_own_and_a_collective_is_marked) {
  Selection selection({}, "");
  const auto blur = selection.select("blur", 0).value();
  const auto reduce = selection.select("ncclDevKernel_Generic", 0).value();
  EXPECT_NE(blur.id, reduce.id);
  EXPECT_EQ(selection.select("blur", 0).value().id, blur.id);
  EXPECT_FALSE(blur.collective);
  EXPECT_TRUE(reduce.collective);
}

TEST(Collectives, are_known_by_name_or_symbol_in_any_spelling) {
  for (const char* name :
       {"_Z40ncclDevKernel_AllReduce_Sum_f32_RING_LL24ncclDevKernelArgsStorageILm4096EE",
        "nvshmemi_init_array_kernel", "vllm::cross_device_reduce_1stage<half, 8>",
        "one_shot_all_reduce_kernel", "multimemAllGather", "reduce_scatter", "AllToAll"}) {
    EXPECT_TRUE(is_collective(name)) << name;
  }
  for (const char* name : {"at::native::reduce_kernel<512, 1>", "vectorized_gather_kernel",
                           "cub::DeviceReduceKernel", "scatter_add"}) {
    EXPECT_FALSE(is_collective(name)) << name;
  }
}

}  // namespace
}  // namespace igt
