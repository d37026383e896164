#include "tools/prof/counter_facts.h"

#include "base/strings.h"

namespace igt {

void state_counter_facts(const ProfOptions& options, Recording& recording) {
  const CounterChoices& choices = options.counters;
  const CounterSettings& settings = options.recorder.collect.counters;
  const bool source =
      settings.source || (choices.nothing_is_available && choices.wanted_mode == Mode::kTrace);
  if (choices.wanted_mode == Mode::kTrace && !source) return;
  recording.fact("counters.asked", source ? "source" : name_of(choices.wanted_mode));
  recording.fact("counters.interval_ns", std::to_string(settings.interval_ns));
  if (source) recording.fact("option.source", "true");
  if (!source && !choices.metrics.empty())
    recording.fact("option.metrics", join(choices.metrics, ","));

  constexpr const char* kFix = "That is the setting unavailable_metrics, as in igt.toml.";
  if (choices.nothing_is_available) {
    recording.add(Absence{0, "", "they are listed as unavailable", kFix, 0});
    return;
  }
  for (const auto& name : choices.left_out)
    recording.add(Absence{0, name, "listed as unavailable", kFix, 0});

  if (settings.mode != Mode::kInject) return;
  const CounterSettings usual;
  const auto state_number = [&](const char* key, int64_t CounterSettings::* member) {
    if (settings.*member != usual.*member) recording.fact(key, std::to_string(settings.*member));
  };
  state_number("option.launch_skip", &CounterSettings::launch_skip);
  state_number("option.launch_count", &CounterSettings::launch_count);
  state_number("option.from_ns", &CounterSettings::from_ns);
  state_number("option.to_ns", &CounterSettings::to_ns);
  if (!choices.range.empty()) recording.fact("option.range", choices.range);
  if (settings.replay != usual.replay) recording.fact("option.replay", name_of(settings.replay));
}

std::map<std::string, std::string> counter_variables(const ProfOptions& options) {
  const bool exact = options.recorder.collect.counters.mode == Mode::kInject;
  const auto& kernels = options.report.summary.kernels;
  std::map<std::string, std::string> variables{
      {kMetricsVariable, join(options.counters.to_read, "\n")},
      {kKernelVariable, exact && kernels ? kernels->expression() : ""},
      {kRangeVariable, exact ? options.counters.range : ""}};
  if (!options.cupti.empty()) variables.emplace(kCuptiVariable, options.cupti);
  return variables;
}

}  // namespace igt
