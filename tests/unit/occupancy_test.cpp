#include "gpu/metrics/launch_variables.h"
#include "unit/h100.h"
#include "unit/support.h"

#include <cmath>

namespace igt {
namespace {

using Limit = Occupancy::Limit;

void expect(const DeviceLimits& device, const BlockNeeds& block, uint32_t blocks, double percent,
            Limit limit) {
  SCOPED_TRACE(testing::Message() << block.threads << " threads, " << block.registers
                                  << " registers, " << block.shared_bytes << " bytes");
  const auto occupancy = occupancy_of(device, block);
  ASSERT_TRUE(occupancy);
  EXPECT_EQ(occupancy->blocks, blocks);
  EXPECT_EQ(occupancy->percent, percent);
  EXPECT_EQ(occupancy->limit, limit);
}

TEST(Occupancy, each_resource_can_be_the_limit) {
  expect(kH100, {256, 32, 0}, 8, 100, Limit::kWarps);
  expect(kH100, {768, 16, 0}, 2, 75, Limit::kWarps);
  expect(kH100, {32, 16, 0}, 32, 50, Limit::kBlocks);
  expect(kH100, {256, 48, 0}, 5, 62.5, Limit::kRegisters);
  expect(kH100, {256, 255, 0}, 1, 12.5, Limit::kRegisters);
  expect(kH100, {128, 32, 48 << 10}, 4, 25, Limit::kSharedMemory);
}

TEST(Occupancy, threads_and_registers_are_rounded_up_as_the_device_hands_them_out) {
  expect(kH100, {225, 32, 0}, 8, 100, Limit::kWarps);
  expect(kH100, {256, 33, 0}, 6, 75, Limit::kRegisters);
  // Each quarter of the registers holds 10 such warps, though the whole would hold 42.
  expect(kH100, {64, 48, 0}, 20, 62.5, Limit::kRegisters);
}

TEST(Occupancy, the_shared_memory_that_the_driver_reserves_counts) {
  expect(kH100, {256, 32, 113 << 10}, 2, 25, Limit::kSharedMemory);
  expect(kH100, {256, 32, (113 << 10) + 1}, 1, 12.5, Limit::kSharedMemory);
  constexpr DeviceLimits kV100{80, 64, 32, 65'536, 96 << 10, 0};
  expect(kV100, {256, 32, 48 << 10}, 2, 25, Limit::kSharedMemory);
  expect(kV100, {256, 32, 0}, 8, 100, Limit::kWarps);
}

TEST(Occupancy, is_unknown_for_an_unknown_device_or_block_and_for_a_block_that_cannot_run) {
  EXPECT_FALSE(occupancy_of({}, {256, 32, 0}));
  EXPECT_FALSE(occupancy_of(kH100, {0, 32, 0}));
  EXPECT_FALSE(occupancy_of(kH100, {1024, 65, 0}));
  EXPECT_FALSE(occupancy_of(kH100, {256, 32, 228 << 10}));
}

TEST(Occupancy, never_needs_more_than_the_device_has) {
  for_all([] {
    const BlockNeeds block{static_cast<uint64_t>(any_between(1, 1024)),
                           static_cast<uint32_t>(any_between(1, 64)),
                           static_cast<uint64_t>(any_of_width(17))};
    const uint64_t blocks = occupancy_of(kH100, block).value().blocks;
    HOLDS(blocks <= kH100.blocks && blocks * block.threads <= 32 * kH100.warps);
    HOLDS(blocks * block.threads * block.registers <= kH100.registers);
    HOLDS(blocks * (block.shared_bytes + kH100.reserved_shared_bytes) <= kH100.shared_bytes);
  });
}

TEST(LaunchVariables, each_is_in_the_place_of_its_name) {
  const LaunchFacts launch{{11, 12, 10}, {16, 8, 2}, 48, 3000, 4168};
  const std::map<std::string_view, double> expected{
      {"ns", 900},
      {"launches", 3},
      {"launch__grid_dim_x", 11},
      {"launch__grid_dim_y", 12},
      {"launch__grid_dim_z", 10},
      {"launch__block_dim_x", 16},
      {"launch__block_dim_y", 8},
      {"launch__block_dim_z", 2},
      {"launch__grid_size", 1320},
      {"launch__block_size", 256},
      {"launch__thread_count", 1320 * 256},
      {"launch__registers_per_thread", 48},
      {"launch__shared_mem_per_block_static", 3000},
      {"launch__shared_mem_per_block_dynamic", 4168},
      {"launch__shared_mem_per_block_driver", 1024},
      {"launch__sm_count", 132},
      {"device__attribute_multiprocessor_count", 132},
      {"launch__waves_per_multiprocessor", 2},
      {"launch__occupancy_limit_warps", 8},
      {"launch__occupancy_limit_blocks", 32},
      {"launch__occupancy_limit_registers", 5},
      {"launch__occupancy_limit_shared_mem", 28},
      {"sm__maximum_warps_per_active_cycle_pct", 62.5}};
  std::array<double, kLaunchVariables> values{};
  fill_launch_variables(launch, kH100, 900, 3, values.data());
  for (size_t i = 0; i < kLaunchVariables; ++i) {
    const std::string_view name = kLaunchVariableList[i].name;
    EXPECT_EQ(values[i], expected.at(name)) << name;
  }
  fill_launch_variables(launch, {}, 900, 3, values.data());
  EXPECT_TRUE(std::isnan(values.back()));
}

}  // namespace
}  // namespace igt
