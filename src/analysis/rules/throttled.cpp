#include <fmt/core.h>

#include "analysis/rules/rule.h"
#include "analysis/summary/summary_tables.h"
#include "base/saturate.h"
#include "base/strings.h"
#include "base/units.h"

namespace igt {

namespace {

std::vector<Advice> throttling_advice(const ReportInput& input) {
  ThrottleStats all;
  for (const auto& [name, stats] : input.summary.kernel_throttling) all.merge(stats);
  const double kernel_ns = all.free.time_ns + all.throttled.time_ns;
  const double lost_ns = all.compared_ns - all.unthrottled_ns;
  const bool compared = all.compared_ns > 0;
  if (compared ? lost_ns <= 0.03 * kernel_ns : all.throttled.time_ns <= kernel_ns / 2) return {};

  const std::vector<std::string> causes = names_of(all.causes);
  Advice advice{
      "",
      "",
      fmt::format("The card held its clocks down ({}) for {} of the {} that kernels ran.",
                  join(causes, ", "), format_duration(all.throttled.time_ns),
                  format_duration(kernel_ns)),
      {{"causes", Array(causes.begin(), causes.end())},
       {"time_ns", saturating_round(all.throttled.time_ns)}},
      "",
      all.causes == bit_of(Cause::kPowerCap)
          ? "Raise the power limit if the card allows it, or do the work in less energy, as at a "
            "lower precision."
          : "Check the card's cooling and its power supply; 'igt power' shows each cause over "
            "time."};
  if (compared) advice.saving_ns = saturating_round(lost_ns);
  return {advice};
}

}  // namespace

extern const Rule kThrottledRule = Rule("throttled").on_totals(throttling_advice);

}  // namespace igt
