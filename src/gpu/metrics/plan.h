// From the names that a user asks for to the counters to read, in as few passes as can be found.
#pragma once

#include <utility>

#include "gpu/metrics/chip.h"

namespace igt {

constexpr size_t kMetricLimit = 1000;
constexpr size_t kCounterLimit = 2000;

struct Pass {
  std::vector<std::string> counters;  // the controls too
  bool patched = false;
  bool replays = false;  // one of the counters needs several launches by itself
};

struct Plan {
  RecipeSet recipes;
  std::vector<Pass> passes;  // PM sampling has one; otherwise the first is not patched
  std::vector<std::pair<std::string, std::string>> left_out;  // each metric, with the reason
};

// Empty where the chip has nothing of that name in that mode.
std::vector<Recipe> recipes_for(Chip& chip, const std::string& name, CounterMode mode);

// Throws where the names stand for more than the limits above.
Plan make_plan(Chip& chip, const std::vector<std::string>& names, CounterMode mode);

}  // namespace igt
