#include "gpu/metrics/plan.h"

#include <set>

#include "unit/support.h"

namespace igt {
namespace {

using Names = std::vector<std::string>;

constexpr auto kExact = CounterMode::kExact;
constexpr auto kPoll = CounterMode::kPoll;

// A pass has `slots` counters. One with "wide" in its name fills more than a pass, and one with
// "code" patches the kernel. The raw metric "raw__a + b" is the sum of those counters.
class FakeChip : public Chip {
 public:
  std::string name() const override { return "FAKE"; }
  bool supports(CounterMode mode) override { return samples || mode == kExact; }

  std::optional<Formula> quantity(const std::string& name, CounterMode /*mode*/) override {
    return name == lacks ? std::nullopt : std::optional(Formula("2*hw_" + name));
  }

  std::vector<Recipe> raw_recipes(const std::string& name, CounterMode /*mode*/) override {
    if (!starts_with(name, "raw__")) return {};
    return {{name, "", Formula(name.substr(5)), Formula("launches")}};
  }

  Names raw_names_like(const std::string& /*name*/) override { return {}; }

  int passes(const Names& counters, CounterMode /*mode*/) override {
    int used = 0;
    for (const auto& counter : counters) used += contains(counter, "wide") ? slots + 1 : 1;
    return (used + slots - 1) / slots;
  }

  bool patches_code(const std::string& counter) const override { return contains(counter, "code"); }
  Controls controls() const override { return {"time", "work", "code_work"}; }

  int slots = 4;
  bool samples = true;
  std::string lacks;
};

std::string passes_of(const Plan& plan) {
  Names passes;
  for (const Pass& pass : plan.passes) {
    passes.push_back(join(pass.counters, " ") + (pass.replays ? " (replays)" : ""));
  }
  return join(passes, " | ");
}

Names any_raw_metrics() {
  Names metrics(1 + any_index(30));
  for (std::string& metric : metrics) {
    Names counters(1 + any_index(5));
    for (std::string& counter : counters) {
      counter = Names{"a", "b", "c", "code", "wide", "wide_code"}[any_index(6)] +
                std::to_string(any_index(8));
    }
    if (any_index(8) == 0) counters.push_back(Names{"time", "work", "code_work"}[any_index(3)]);
    metric = "raw__" + join(counters, "+");
  }
  return metrics;
}

TEST(Plan, each_counter_is_in_one_pass_that_fits_and_has_its_controls) {
  for_all([] {
    FakeChip chip;
    chip.slots = static_cast<int>(any_between(3, 9));
    const Plan plan = make_plan(chip, any_raw_metrics(), kExact);
    HOLDS(plan.left_out.empty() && !plan.passes.at(0).patched);
    const std::set<std::string> controls{"time", "work", "code_work"};
    std::multiset<std::string> read;
    for (const Pass& pass : plan.passes) {
      const Names own = pass.patched ? Names{"code_work"} : Names{"time", "work"};
      for (const auto& control : own) {
        HOLDS(std::count(pass.counters.begin(), pass.counters.end(), control) == 1);
      }
      HOLDS((chip.passes(pass.counters, kExact) > 1) == pass.replays);
      for (const auto& counter : pass.counters) {
        HOLDS(chip.patches_code(counter) == pass.patched);
        HOLDS(controls.count(counter) != 0 || contains(counter, "wide") == pass.replays);
        read.insert(counter);
      }
    }
    for (const auto& counter : plan.recipes.counters()) {
      HOLDS(controls.count(counter) != 0 ? read.count(counter) >= 1 : read.count(counter) == 1);
    }
  });
}

TEST(Plan, a_metric_stays_in_one_pass_and_a_later_one_fills_the_gap) {
  FakeChip chip;
  EXPECT_EQ(passes_of(make_plan(chip, {"raw__a", "raw__b+c", "raw__d"}, kExact)),
            "time work a d | time work b c");
}

TEST(Plan, counters_that_need_a_replay_share_one) {
  FakeChip chip;
  EXPECT_EQ(passes_of(make_plan(chip, {"raw__wide1", "raw__code+a", "raw__wide2"}, kExact)),
            "time work a | time work wide1 wide2 (replays) | code_work code");
}

TEST(Plan, sampling_has_one_pass_and_accounts_for_each_metric) {
  for_all([] {
    FakeChip chip;
    chip.slots = static_cast<int>(any_between(1, 20));
    const Names metrics = any_raw_metrics();
    const Plan plan = make_plan(chip, metrics, kPoll);
    HOLDS(plan.recipes.entries().size() + plan.left_out.size() ==
          std::set(metrics.begin(), metrics.end()).size());
    HOLDS(plan.passes.size() == (plan.recipes.entries().empty() ? 0U : 1U));
    for (const Pass& pass : plan.passes) {
      HOLDS(pass.counters == plan.recipes.counters() && chip.passes(pass.counters, kPoll) == 1);
    }
  });
}

TEST(Plan, sampling_leaves_out_what_does_not_fit_and_goes_on) {
  FakeChip chip;
  const Plan plan = make_plan(chip, {"raw__a+b+c", "raw__d+e", "raw__a+f"}, kPoll);
  EXPECT_EQ(passes_of(plan), "a b c f");
  ASSERT_EQ(plan.left_out.size(), 1U);
  EXPECT_EQ(plan.left_out[0].first, "raw__d+e");
  EXPECT_CONTAINS(plan.left_out[0].second, "does not fit");
}

TEST(Plan, a_metric_is_its_formula_in_the_counters_of_the_chip_under_the_name_asked_for) {
  FakeChip chip;
  EXPECT_EQ(to_text(recipes_for(chip, "tex_cache_hit_rate", kExact).at(0)),
            "tex_cache_hit_rate\t%\t200*hw_l1_hits\t2*hw_l1_lookups");
}

TEST(Plan, facts_of_the_launch_need_no_counter) {
  FakeChip chip;
  const Plan plan = make_plan(chip, {"waves", "launch__grid_size"}, kExact);
  EXPECT_EQ(plan.recipes.entries().size(), 2U);
  EXPECT_EQ(passes_of(plan), "time work");
}

TEST(Plan, what_is_left_out_says_whether_another_mode_has_it) {
  FakeChip chip;
  chip.samples = false;
  chip.lacks = "l1_hits";
  const Plan plan = make_plan(chip, {"l1_hit_rate", "l2_hit_rate"}, kPoll);
  EXPECT_TRUE(plan.passes.empty());
  EXPECT_EQ(plan.left_out.at(0).second, "FAKE has no counters for it");
  EXPECT_EQ(plan.left_out.at(1).second, "FAKE cannot sample it; --mode inject measures it");
}

TEST(Plan, too_many_metrics_are_refused) {
  FakeChip chip;
  Names metrics;
  while (metrics.size() < kMetricLimit) {
    metrics.push_back("raw__" + std::to_string(metrics.size()) + "*a");
  }
  EXPECT_EQ(make_plan(chip, metrics, kExact).recipes.entries().size(), kMetricLimit);
  metrics.emplace_back("raw__a");
  EXPECT_CONTAINS(error_of([&] { make_plan(chip, metrics, kExact); }), "Name fewer");
}

}  // namespace
}  // namespace igt
