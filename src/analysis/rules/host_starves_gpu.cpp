#include <fmt/core.h>
#include "analysis/explain/explanation.h"
#include "analysis/rules/rule.h"
#include "analysis/stacks/stack_report.h"
#include "analysis/summary/summary_tables.h"
#include "base/units.h"

namespace igt {

namespace {

constexpr int kLeastStarvingPct = 10;

std::vector<Advice> starving_advice(const ReportInput& input) {
  if (input.explanation == nullptr) return {};
  const Explanation& explanation = *input.explanation;
  // Without a loop, only one who asked for samples wants to hear of the program's start.
  if (input.steady() == nullptr && !input.summary.facts[fact::kCpuIntervalNs]) return {};
  std::vector<Advice> advice;
  for (const auto* item :
       sorted_by(explanation.host_in_gaps, [](const IdleAtLine& line) { return line.idle_ns; })) {
    const auto& [place, line] = *item;
    if (line.late_ns <= explanation.judged_ns / 100 * kLeastStarvingPct || place.ownership() == 0)
      continue;
    const std::string inside = main_name_in(line.inside);
    Object evidence = fields_of(place);
    evidence.emplace_back("time_ns", line.late_ns);
    advice.push_back(
        {"", place.shown(),
         fmt::format("The device has no work for {} while the host {} at {}{}.",
                     format_duration(line.late_ns),
                     state_of(line) == HostSample::kWaiting ? "waits" : "computes", place.shown(),
                     inside == place.brief() ? "" : ", mostly in " + inside),
         std::move(evidence), "",
         "Make that line faster, run it less often, or do its work while the device is busy.",
         std::nullopt, line.late_ns});
  }
  return advice;
}

}  // namespace

extern const Rule kHostStarvesGpuRule = Rule("host-starves-gpu").on_totals(starving_advice);

}  // namespace igt
