#include "collect/runtime/range_filter.h"

#include <gtest/gtest.h>

namespace igt {
namespace {

void push(RangeFilter& filter, const char* name, uint32_t thread = 1, const char* domain = "") {
  filter.on_event({0, 0, thread, 0, RangeAction::kPush, 1}, domain, name);
}

void pop(RangeFilter& filter, uint32_t thread = 1, const char* domain = "") {
  filter.on_event({0, 0, thread, 0, RangeAction::kPop, 1}, domain, "");
}

bool passes_inside(const char* pattern, const char* name, const char* domain = "") {
  RangeFilter filter(pattern);
  push(filter, name, 1, domain);
  return filter.passes();
}

TEST(RangeFilter, with_no_pattern_every_moment_passes) { EXPECT_TRUE(RangeFilter("").passes()); }

TEST(RangeFilter, a_pattern_is_a_whole_name_or_a_glob_with_or_without_the_domain) {
  EXPECT_FALSE(passes_inside("step", "step one"));
  EXPECT_TRUE(passes_inside("ProfilerStep", "ProfilerStep#7"));
  EXPECT_TRUE(passes_inside("step *", "step 1"));
  EXPECT_TRUE(passes_inside("layer[0]", "layer[0]"));
  EXPECT_TRUE(passes_inside("step", "step", "train"));
  EXPECT_TRUE(passes_inside("train:step", "step", "train"));
  EXPECT_FALSE(passes_inside("train:step", "step", "test"));
}

TEST(RangeFilter, passes_until_the_outermost_match_is_popped) {
  RangeFilter filter("step");
  for (const char* name : {"epoch", "step", "step", "forward"}) push(filter, name);
  for (int i = 0; i < 3; ++i) {
    EXPECT_TRUE(filter.passes());
    pop(filter);
  }
  EXPECT_FALSE(filter.passes());
}

TEST(RangeFilter, a_pop_on_another_thread_or_in_another_domain_closes_nothing) {
  RangeFilter filter("step");
  push(filter, "step");
  pop(filter, 2);
  pop(filter, 1, "library");
  EXPECT_TRUE(filter.passes());
  pop(filter);
  pop(filter);
  EXPECT_FALSE(filter.passes());
  push(filter, "step");
  EXPECT_TRUE(filter.passes());
}

TEST(RangeFilter, a_started_range_is_ended_by_its_id_from_any_thread) {
  RangeFilter filter("step");
  filter.on_event({0, 5, 1, 0, RangeAction::kStart, 1}, "", "step");
  filter.on_event({0, 6, 1, 0, RangeAction::kStart, 1}, "", "load");
  filter.on_event({0, 6, 1, 0, RangeAction::kEnd, 1}, "", "");
  EXPECT_TRUE(filter.passes());
  filter.on_event({0, 5, 2, 0, RangeAction::kEnd, 1}, "", "");
  EXPECT_FALSE(filter.passes());
}

}  // namespace
}  // namespace igt
