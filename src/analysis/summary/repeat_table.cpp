// How each kernel's time varies between the runs of --repeat.
#include <fmt/core.h>

#include "analysis/analysis.h"
#include "analysis/summary/summary_tables.h"
#include "base/saturate.h"
#include "base/units.h"

namespace igt {
namespace {

constexpr double kSpreadLimit = 0.15;
constexpr double kNoticeableSpread = 0.02;
constexpr double kMostOfIt = 0.7;
constexpr double kShareThatMatters = 0.01;  // of all kernel time; tiny kernels are always noisy

struct Spread {
  const std::string* name;
  int64_t runs;
  double mean_ns, variance_ns2;
  int64_t min_ns, max_ns;
  ClockSpread clocks;  // with --power

  double stddev_ns() const { return std::sqrt(variance_ns2); }
  double relative() const { return mean_ns > 0 ? stddev_ns() / mean_ns : 0; }
};

// A run in which a kernel did not appear counts as zero time for it.
std::vector<Spread> spreads_of(const Repeats& repeats) {
  std::vector<Spread> spreads;
  const auto runs = static_cast<double>(repeats.runs);
  const auto by_total = [](const Durations& totals) { return totals.total_ns; };
  for (const auto* entry : sorted_by(repeats.kernel_totals, by_total)) {
    const Durations& totals = entry->second;
    spreads.push_back({&entry->first,
                       repeats.runs,
                       static_cast<double>(totals.total_ns) / runs,
                       totals.squared_deviations(repeats.runs) / (runs - 1),
                       totals.count < repeats.runs ? 0 : totals.min_ns,
                       totals.max_ns,
                       {}});
    const auto clocks = repeats.kernel_clocks.find(entry->first);
    if (clocks != repeats.kernel_clocks.end() && clocks->second.runs == repeats.runs) {
      spreads.back().clocks = clocks->second;
    }
  }
  return spreads;
}

bool is_due_to_clocks(const Spread& spread) {
  return spread.relative() >= kNoticeableSpread && spread.clocks.explained() >= kMostOfIt;
}

// Of the kernels that matter and meet the condition: how many, and the one that varies most.
template <class Condition>
std::pair<int64_t, const Spread*> worst_of(const std::vector<Spread>& spreads,
                                           Condition condition) {
  double all_ns = 0;
  for (const Spread& spread : spreads) all_ns += spread.mean_ns;
  const Spread* worst = nullptr;
  int64_t count = 0;
  for (const Spread& spread : spreads) {
    if (!condition(spread) || spread.mean_ns < kShareThatMatters * all_ns) continue;
    ++count;
    if (worst == nullptr || spread.relative() > worst->relative()) worst = &spread;
  }
  return {count, worst};
}

void warn_of_spread(Report& report, const std::vector<Spread>& spreads) {
  if (const auto [count, worst] = worst_of(spreads, is_due_to_clocks); worst != nullptr) {
    report.warnings.push_back(fmt::format(
        "Clocks explain the spread between runs for {}: {} varied by {:.0f}% while its mean SM "
        "clock went from {:.0f} to {:.0f} MHz. Compare runs that start at the same temperature",
        count_of(count, "kernel"), *worst->name, 100 * worst->relative(), worst->clocks.lowest_mhz,
        worst->clocks.highest_mhz));
  }
  const auto [count, worst] = worst_of(spreads, [](const Spread& spread) {
    return spread.relative() > kSpreadLimit && !is_due_to_clocks(spread);
  });
  if (worst == nullptr) return;
  report.warnings.push_back(fmt::format(
      "The spread between runs is above 15% for {}, and {:.0f}% for {}. {}",
      count_of(count, "kernel"), 100 * worst->relative(), *worst->name,
      worst->clocks.runs > 0
          ? "Clocks do not explain it: look for other load on the device, or a cold first run"
          : "Look for other load on the device, changing clocks (--power shows them), or a cold "
            "first run"));
}

void add_repeat_table(Report& report, const ReportInput& input) {
  const Summary& summary = input.summary;
  if (summary.repeats.runs < 2) return;
  std::vector<Spread> spreads = spreads_of(summary.repeats);
  warn_of_spread(report, spreads);
  using Row = const Spread&;
  report.tables.push_back(make_table<Spread>(
      "repeats", fmt::format("Kernel time per run, over {} runs", summary.repeats.runs),
      {{{"name", "Name", Style::kName}, [](Row row) { return *row.name; }},
       {{"runs", ""}, [](Row row) { return row.runs; }},
       {{"mean_ns", "Mean", Style::kDuration},
        [=](Row row) { return saturating_round(row.mean_ns); }},
       {{"variance_ns2", ""}, [](Row row) { return std::round(row.variance_ns2); }},
       {{"stddev_ns", "Stddev", Style::kDuration},
        [=](Row row) { return saturating_round(row.stddev_ns()); }},
       {{"spread_pct", "Spread", Style::kPercent},
        [](Row row) { return percent_of(row.stddev_ns(), row.mean_ns); }},
       {{"min_ns", "Min", Style::kDuration}, [](Row row) { return row.min_ns; }},
       {{"max_ns", "Max", Style::kDuration}, [](Row row) { return row.max_ns; }},
       {{"min_sm_clock_mhz", "Low clock", Style::kClock, true},
        [](Row row) { return value_if(row.clocks.runs > 0, std::llround(row.clocks.lowest_mhz)); }},
       {{"max_sm_clock_mhz", "High clock", Style::kClock, true},
        [](Row row) {
          return value_if(row.clocks.runs > 0, std::llround(row.clocks.highest_mhz));
        }},
       {{"explained_by_clock_pct", "By clock", Style::kPercent},
        [](Row row) {
          return value_if(row.clocks.runs > 0, percent_of(row.clocks.explained(), 1.0));
        }}},
      std::move(spreads), input.options.top));
}

}  // namespace

extern const Analysis kRepeatAnalysis{add_repeat_table};

}  // namespace igt
