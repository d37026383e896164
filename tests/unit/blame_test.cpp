#include "collect/check/blame.h"

#include <gtest/gtest.h>

#include "property.h"

namespace igt::mem {
namespace {

constexpr uint64_t kBase = uint64_t{1} << 40, kZone = 512;

class Blaming : public testing::Test {
 protected:
  Allocation& add(uint64_t offset, uint64_t bytes, Memory memory = Memory::kDevice) {
    return registry.add({kBase + offset, bytes, 0, kZone, memory});
  }

  Blame of(uint64_t offset, Tick tick, std::vector<uint64_t> arguments = {}) const {
    for (uint64_t& pointer : arguments) pointer += kBase;
    return blame(registry, {kBase + offset, 4, tick, arguments}, kZone);
  }

  Registry registry;
};

TEST_F(Blaming, a_launch_sees_the_allocations_of_its_own_time) {
  Allocation& first = add(0, 1000);
  const Tick early = registry.begin_launch();
  registry.free(first, 7, false);
  const Tick late = registry.begin_launch();
  add(0, 100);
  EXPECT_TRUE(of(996, early, {0}).is_valid);
  EXPECT_EQ(of(1000, early, {0}).allocation.freed, 0);
  const Blame stale = of(8, late, {0});
  EXPECT_FALSE(stale.is_valid);
  EXPECT_EQ(std::tuple(stale.allocation.bytes, stale.allocation.freed_by), std::tuple(1000U, 7U));
}

TEST_F(Blaming, the_kernels_arguments_tell_an_overrun_from_an_underrun) {
  add(0, 1024);
  add(1536, 2048);
  const Tick tick = registry.begin_launch();
  EXPECT_EQ(of(1500, tick, {8}).allocation.bytes, 1024U);
  EXPECT_EQ(of(1100, tick, {1536}).allocation.bytes, 2048U);
  EXPECT_EQ(of(1100, tick).allocation.bytes, 1024U);
  EXPECT_EQ(of(1 << 30, tick, {0}).allocation.bytes, 1024U);
  EXPECT_EQ(of(1 << 30, tick).allocation.memory, Memory::kNone);
  EXPECT_FALSE(of(1 << 30, tick, {0}).is_certain);
}

TEST_F(Blaming, an_overrun_of_a_tensor_is_not_put_down_to_the_one_that_was_there_before) {
  add(0, 1 << 20);
  registry.free(add(0, 8000, Memory::kTensor), 0, false);
  add(0, 512, Memory::kTensor);
  const Tick tick = registry.begin_launch();
  add(512, 100, Memory::kTensor);
  const Blame found = of(516, tick, {0});
  EXPECT_TRUE(found.is_certain && !found.is_valid);
  EXPECT_EQ(std::tuple(found.allocation.bytes, found.allocation.freed), std::tuple(512U, 0));
}

TEST_F(Blaming, a_graph_may_use_all_of_a_pool_only_once_a_capture_has_allocated_from_it) {
  const auto graph_may_use = [&](uint64_t offset) {
    uint64_t version = 0;
    int ranges = 0;
    for (const auto& [number, leaf] : registry.coarse().changes_since(version).leaves) {
      for (const Range& each : leaf)
        ranges += kBase + offset - each.begin < (each.end & ~kHasZones) - each.begin ? 1 : 0;
    }
    const Access access{kBase + offset, 4, registry.begin_launch(), {}, true};
    EXPECT_EQ(ranges, blame(registry, access, kZone).is_valid ? 1 : 0) << offset;
    return ranges > 0;
  };
  add(0, 1 << 20);
  add(0, 512, Memory::kTensor);
  registry.free(add(4096, 512, Memory::kTensor), 0, false);
  EXPECT_EQ(std::tuple(graph_may_use(0), graph_may_use(512), graph_may_use(4096)),
            std::tuple(true, false, false));
  registry.count_captures(1);
  registry.free(add(8192, 512, Memory::kTensor), 0, false);
  registry.count_captures(-1);
  registry.free(*registry.block_at(kBase), 0, false);
  EXPECT_TRUE(graph_may_use(0) && graph_may_use(512) && graph_may_use(8192));
}

TEST_F(Blaming, a_graphs_kernel_is_held_to_the_red_zones_of_the_moment_of_its_capture) {
  add(0, 1 << 20);
  registry.count_captures(1);
  std::vector<Moment> moments;
  for (const uint64_t bytes : {4000, 128, 2000}) {
    Allocation& temporary = add(0, bytes, Memory::kTensor);
    moments.push_back(registry.capture_launch());
    registry.free(temporary, 0, false);
  }
  registry.free(add(0, 64, Memory::kTensor), 0, false);  // no launch had it
  registry.count_captures(-1);
  EXPECT_FALSE(registry.overrun_in_graph(kBase + 128, 4, moments[0]));
  EXPECT_FALSE(registry.overrun_in_graph(kBase + 124, 4, moments[1]));
  EXPECT_EQ(registry.overrun_in_graph(kBase + 126, 4, moments[1]).value().bytes, 128U);
  EXPECT_FALSE(registry.overrun_in_graph(kBase + 128, 4, moments[2]));
  std::vector<uint64_t> begins;
  for (const GraphZone& zone : registry.graph_zones()) begins.push_back(zone.begin - kBase);
  EXPECT_EQ(begins, (std::vector<uint64_t>{128, 2000, 4000}));
}

TEST_F(Blaming, what_a_graph_has_freed_is_gone_for_other_kernels) {
  registry.free(registry.add_graphs_own({kBase, 400, 0, kZone}), 0, false);
  const Blame late = of(0, registry.begin_launch(), {0});
  EXPECT_TRUE(late.is_certain && !late.is_valid && late.allocation.freed != 0);
  registry.add_graphs_own({kBase, 4000, 0, kZone});
  EXPECT_TRUE(of(3996, registry.begin_launch(), {0}).is_valid);
}

TEST_F(Blaming, a_running_kernel_may_use_what_is_allocated_later) {
  const Tick tick = registry.begin_launch();
  add(0, 1000);
  EXPECT_TRUE(of(8, tick).is_valid);
}

TEST_F(Blaming, a_pool_takes_its_blocks_along) {
  std::vector<std::pair<uint64_t, MemoryAction>> ends;
  registry.on_release = [&](const Allocation& each, auto how) {
    ends.emplace_back(each.bytes, how);
  };
  Allocation& pool = add(0, 4096);
  add(0, 10, Memory::kBlock);
  registry.free(pool, 0, false);
  EXPECT_EQ(ends, (decltype(ends){{4096, MemoryAction::kPool},
                                  {10, MemoryAction::kFree},
                                  {4096, MemoryAction::kFree}}));
  EXPECT_EQ(registry.at(kBase), nullptr);
}

TEST(Blame, an_access_is_valid_just_where_a_block_held_it_at_the_launch) {
  for_all([] {
    Registry registry;
    registry.add({kBase, 1 << 20, 0, 0, Memory::kDevice});
    registry.add({kBase + 4096, 1, 0, 0, Memory::kBlock});
    std::array<uint64_t, 8> sizes{};  // of the block in each place, or 0
    std::vector<std::pair<Tick, decltype(sizes)>> launches;
    for (int64_t steps = any_between(1, 30); steps > 0; --steps) {
      const size_t place = any_index(sizes.size());
      if (sizes[place] > 0) registry.free(*registry.block_at(kBase + place * 64), 0, false);
      sizes[place] = static_cast<uint64_t>(any_between(0, 64));
      if (sizes[place] > 0) registry.add({kBase + place * 64, sizes[place], 0, 0, Memory::kBlock});
      launches.emplace_back(registry.begin_launch(), sizes);
    }
    const auto& [tick, then] = launches[any_index(launches.size())];
    for (uint64_t at = 0; at < 512; at += 4) {
      HOLDS(blame(registry, {kBase + at, 4, tick, {}}, kZone).is_valid ==
            (at % 64 + 4 <= then[at / 64]));
    }
  });
}

}  // namespace
}  // namespace igt::mem
