#include "gpu/metrics/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "gpu/metrics/launch_variables.h"

namespace igt {
namespace {

using Names = std::vector<std::string>;

// Each try asks the vendor's library, so a long list looks only at its latest passes.
constexpr size_t kPassesTried = 12;

Names joined(Names names, const Names& more) {
  for (const auto& name : more) {
    if (std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
  }
  return names;
}

// First fit. A metric's counters go together where they can, so that its two sides come from the
// same launch.
class Packer {
 public:
  explicit Packer(Chip& chip) : chip_(chip), controls_(chip.controls()) {
    passes_.push_back(empty_pass(false));
    placed_ = {controls_.time_ns, controls_.work};
  }

  void add(const Recipe& recipe) {
    for (const bool patched : {false, true}) {
      Names group;
      for (const auto& counter : recipe.counters()) {
        if (chip_.patches_code(counter) == patched && placed_.insert(counter).second) {
          group.push_back(counter);
        }
      }
      if (group.empty() || place(group, patched)) continue;
      for (const auto& counter : group) {
        if (group.size() == 1 || !place({counter}, patched)) add_replayed(counter, patched);
      }
    }
  }

  std::vector<Pass> take() { return std::move(passes_); }

 private:
  Pass empty_pass(bool patched) const {
    return {patched ? Names{controls_.patched_work} : Names{controls_.time_ns, controls_.work},
            patched, false};
  }

  bool try_pass(Pass& pass, const Names& group) {
    Names counters = joined(pass.counters, group);
    if (chip_.passes(counters, CounterMode::kExact) != 1) return false;
    pass.counters = std::move(counters);
    return true;
  }

  bool place(const Names& group, bool patched) {
    for (size_t i = passes_.size() - std::min(passes_.size(), kPassesTried); i < passes_.size();
         ++i) {
      Pass& pass = passes_[i];
      if (pass.patched == patched && !pass.replays && try_pass(pass, group)) return true;
    }
    Pass fresh = empty_pass(patched);
    if (!try_pass(fresh, group)) return false;
    passes_.push_back(std::move(fresh));
    return true;
  }

  // Those that need a replay share one, since saving memory for it is much of its cost.
  void add_replayed(const std::string& counter, bool patched) {
    auto pass = std::find_if(passes_.begin(), passes_.end(), [&](const Pass& each) {
      return each.replays && each.patched == patched;
    });
    if (pass == passes_.end()) pass = passes_.insert(passes_.end(), empty_pass(patched));
    pass->replays = true;
    pass->counters.push_back(counter);
  }

  Chip& chip_;
  const Controls controls_;
  std::vector<Pass> passes_;
  std::set<std::string> placed_;
};

std::string why_absent(Chip& chip, const std::string& name, CounterMode mode) {
  if (mode == CounterMode::kPoll && !recipes_for(chip, name, CounterMode::kExact).empty()) {
    return fmt::format("{} cannot sample it; --mode inject measures it", chip.name());
  }
  return fmt::format("{} has no counters for it", chip.name());
}

}  // namespace

std::vector<Recipe> recipes_for(Chip& chip, const std::string& name, CounterMode mode) {
  if (!chip.supports(mode)) return {};
  if (const Metric* metric = find_metric(name)) {
    const auto formula_of = [&](const std::string& quantity) {
      return launch_variable(quantity) ? Formula(quantity) : chip.quantity(quantity, mode);
    };
    const auto numerator = Formula(metric->numerator).expanded(formula_of);
    const auto denominator = Formula(metric->denominator).expanded(formula_of);
    if (!numerator || !denominator) return {};
    return {{name, std::string(metric->unit), *numerator, *denominator}};
  }
  if (const auto variable = launch_variable(name); variable && is_raw_name(name)) {
    return {{name, std::string(kLaunchVariableList[*variable].unit), Formula(name + "*launches"),
             Formula("launches")}};
  }
  return chip.raw_recipes(name, mode);
}

Plan make_plan(Chip& chip, const std::vector<std::string>& names, CounterMode mode) {
  Plan plan;
  std::set<std::string> taken;
  for (const auto& name : names) {
    const auto recipes = recipes_for(chip, name, mode);
    if (recipes.empty()) plan.left_out.emplace_back(name, why_absent(chip, name, mode));
    for (const Recipe& recipe : recipes) {
      if (!taken.insert(recipe.name).second) continue;
      const Names all = joined(plan.recipes.counters(), recipe.counters());
      if (taken.size() > kMetricLimit || all.size() > kCounterLimit) {
        throw Error(fmt::format("that is more than {} metrics", kMetricLimit), "Name fewer.");
      }
      if (mode == CounterMode::kPoll && all.size() > plan.recipes.counters().size() &&
          chip.passes(all, mode) != 1) {
        plan.left_out.emplace_back(
            recipe.name,
            "it does not fit the one pass that PM sampling has; --mode inject measures it");
        continue;
      }
      plan.recipes.add(recipe);
    }
  }
  if (plan.recipes.entries().empty()) return plan;
  if (mode == CounterMode::kPoll) {
    plan.passes = {{plan.recipes.counters(), false, false}};
    return plan;
  }
  Packer packer(chip);
  for (const auto& entry : plan.recipes.entries()) packer.add(entry.recipe);
  plan.passes = packer.take();
  return plan;
}

}  // namespace igt
