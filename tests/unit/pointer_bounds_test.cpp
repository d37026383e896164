#include "collect/check/pointer_bounds.h"

#include <gtest/gtest.h>

namespace igt::mem {
namespace {

constexpr uint64_t kStart = uint64_t{1} << 40;
using Extent = std::optional<std::pair<uint64_t, uint64_t>>;

class Bounding : public testing::Test {
 protected:
  Allocation& add(uint64_t offset, uint64_t bytes, Memory memory, uint64_t zone = 0) {
    return registry.add({kStart + offset, bytes, 0, zone, memory});
  }

  Extent of(uint64_t offset) {
    const auto bounds = bounds_of(registry, kStart + offset, {});
    return bounds ? Extent({bounds->low - kStart, bounds->high - kStart}) : std::nullopt;
  }

  Registry registry;
};

TEST_F(Bounding, a_pointer_into_an_allocation_or_right_after_it_has_its_bounds) {
  Allocation& first = add(0, 1000, Memory::kDevice, 512);
  add(2048, 1000, Memory::kDevice, 512);
  for (const uint64_t offset : {0, 500, 1000}) EXPECT_EQ(of(offset), Extent({0, 1000}));
  EXPECT_EQ(of(1001), std::nullopt);
  EXPECT_EQ(of(2048), Extent({2048, 3048}));
  registry.free(first, 0, true);
  EXPECT_EQ(of(500), std::nullopt);
}

TEST_F(Bounding, a_pointer_between_two_that_touch_may_be_meant_for_either) {
  add(0, 4096, Memory::kDevice);
  add(0, 256, Memory::kBlock);
  add(256, 256, Memory::kBlock);
  EXPECT_EQ(of(0), Extent({0, 256}));
  EXPECT_EQ(of(256), Extent({0, 512}));
  EXPECT_EQ(of(260), Extent({256, 512}));
  EXPECT_EQ(of(1024), std::nullopt);
}

TEST_F(Bounding, mappings_that_touch_count_as_one) {
  for (const uint64_t offset : {0, 4096, 8192, 16384}) add(offset, 4096, Memory::kMapping);
  EXPECT_EQ(of(5000), Extent({0, 12288}));
}

TEST_F(Bounding, bounds_outlast_a_free_only_where_the_same_extent_is_allocated_again) {
  Allocation& first = add(0, 1000, Memory::kDevice, 512);
  const PointerBounds bounds = bounds_of(registry, kStart, {}).value_or(PointerBounds());
  EXPECT_TRUE(is_still_there(registry, bounds));
  registry.free(first, 0, false);
  EXPECT_FALSE(is_still_there(registry, bounds));
  registry.free(add(0, 500, Memory::kDevice, 512), 0, true);
  EXPECT_FALSE(is_still_there(registry, bounds));
  add(0, 1000, Memory::kDevice, 512);
  EXPECT_TRUE(is_still_there(registry, bounds));
}

}  // namespace
}  // namespace igt::mem
