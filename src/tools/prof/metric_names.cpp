#include "tools/prof/metric_names.h"

#include "analysis/counters/metric_list.h"
#include "base/process.h"
#include "base/strings.h"
#include "cli/options/spelling.h"
#include "format/collect_settings.h"
#include "gpu/metrics/launch_variables.h"
#include "gpu/metrics/local_chips.h"
#include "gpu/metrics/plan.h"

namespace igt {
namespace {

using Chips = std::vector<std::unique_ptr<Chip>>;

std::vector<std::string> raw_among(const std::vector<std::string>& names) {
  std::vector<std::string> raw;
  std::copy_if(names.begin(), names.end(), std::back_inserter(raw), is_raw_name);
  return raw;
}

std::string hint_for(const std::string& name, const Chips& chips) {
  if (starts_with(name, "regex:")) return "The expression must match a whole name.";
  if (contains(name, ":")) return "Name its metrics one by one, or with regex:EXPRESSION.";
  std::vector<std::string> names;
  for (const LaunchVariable& variable : kLaunchVariableList) names.emplace_back(variable.name);
  for (const auto& chip : chips) {
    for (auto& each : chip->raw_names_like(name)) names.push_back(std::move(each));
  }
  return "Did you mean " + nearest(name, names) + "?";
}

void check_on(const Chips& chips, const std::vector<std::string>& names, CounterMode mode) {
  const auto any_has = [&](const std::string& name, CounterMode in_mode) {
    return std::any_of(chips.begin(), chips.end(), [&](const auto& chip) {
      const auto recipes = recipes_for(*chip, name, in_mode);
      if (recipes.size() > kMetricLimit) {
        throw Error("'" + name + "' stands for more than 1,000 metrics", "Narrow it.");
      }
      return !recipes.empty();
    });
  };
  for (const auto& name : names) {
    if (any_has(name, mode)) continue;
    if (mode == CounterMode::kPoll && any_has(name, CounterMode::kExact)) {
      throw Error(name + " cannot be sampled", "Use --mode inject, which measures it exactly.");
    }
    throw Error(
        "'" + name + "' is not a metric of " + (chips.size() == 1 ? chips[0]->name() : "any chip"),
        hint_for(name, chips));
  }
}

Chips chips_to_check_on(const std::string& chosen_cupti) {
  Chips chips;
  try {
    const Library cupti = cupti_for_counters(chosen_cupti);
    try {
      chips.push_back(chip_of_first_device(cupti));
    } catch (const Error&) {
      chips = typical_chips(cupti);
    }
  } catch (const Error&) {
    chips.clear();  // the run will say why it has no counters
  }
  return chips;
}

}  // namespace

void check_raw_metrics(const ProfOptions& options) {
  const auto raw = raw_among(options.counters.to_read);
  if (raw.empty()) return;
  const auto mode =
      options.counters.wanted_mode == Mode::kPoll ? CounterMode::kPoll : CounterMode::kExact;
  // In a process of its own: one that has started CUDA should not go on to fork the program.
  const auto refusal = run_isolated(
      [&]() -> std::string {
        try {
          if (const Chips chips = chips_to_check_on(options.cupti); !chips.empty())
            check_on(chips, raw, mode);
          return "";
        } catch (const Error& error) {
          return std::string(error.what()) + "\n" + error.fix() + "\n";
        }
      },
      30 * kSecond);
  const auto lines = split(refusal.value_or(""), '\n');
  if (lines.size() == 2) throw Error("--metrics: " + lines[0], lines[1]);
}

bool list_metrics(const ProfOptions& options) {
  const CounterChoices& choices = options.counters;
  Outputs outputs(options.output, Outputs::Mode::kAlone, getpid(), {});
  const auto raw = raw_among(choices.metrics);
  Chips chips;
  std::string why_no_chip;
  try {
    const Library cupti = cupti_for_counters(options.cupti);
    chips.push_back(choices.chip.empty() ? chip_of_first_device(cupti)
                                         : chip_by_name(cupti, choices.chip));
  } catch (const Error& error) {
    if (!choices.chip.empty()) throw;
    if (!raw.empty())
      throw Error(std::string("raw names belong to a chip, and ") + error.what(),
                  "Name one with --chip.");
    why_no_chip = error.what();
  }
  check_on(chips, raw, CounterMode::kExact);
  return outputs.write(
      make_metric_list(chips.empty() ? nullptr : chips[0].get(), choices.metrics, why_no_chip));
}

}  // namespace igt
