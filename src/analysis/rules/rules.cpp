#include "analysis/rules/rules.h"
#include <fmt/core.h>
#include "analysis/counters/counter_report.h"
#include "analysis/explain/explanation.h"
#include "analysis/rules/rule.h"
#include "base/clock.h"
#include "base/cpp_names.h"
#include "base/units.h"

namespace igt {

namespace {

constexpr int64_t kLeastSavingNs = kMillisecond;
constexpr size_t kKernelsAdvised = 3;
constexpr double kShareThatMatters = 0.05;  // of all kernel time
constexpr double kReachablePct = 80;        // of a unit's peak, by a well-tuned kernel

// Empty where none has that share of the time.
std::string main_one(const std::map<std::string, int64_t>& times, int64_t at_least_ns) {
  const auto most = std::max_element(
      times.begin(), times.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  return most != times.end() && most->second >= at_least_ns ? most->first : "";
}

Advice advice_on(const Rule& rule, const Finding& found) {
  const std::string name = main_one(found.names, 0),
                    range = main_one(found.ranges, found.time_ns / 2);
  const auto count = static_cast<double>(found.count), bytes = static_cast<double>(found.bytes),
             time_ns = static_cast<double>(found.time_ns),
             figure = static_cast<double>(found.figure);
  const std::string plain = plain_name(name);
  const std::string message =
      fmt::format(fmt::runtime(rule.pattern->message), fmt::arg("count", found.count),
                  fmt::arg("rounds", found.rounds), fmt::arg("name", plain.empty() ? name : plain),
                  fmt::arg("where", range.empty() ? "" : " in '" + range + "'"),
                  fmt::arg("time", format_duration(time_ns)),
                  fmt::arg("mean_time", format_duration(time_ns / count)),
                  fmt::arg("bytes", format_bytes(bytes)),
                  fmt::arg("mean_bytes", format_bytes(std::round(bytes / count))),
                  fmt::arg("rate", format_rate(bytes * 1e9 / std::max(time_ns, 1.0))),
                  fmt::arg("figure", found.figure), fmt::arg("figure_rate", format_rate(figure)),
                  fmt::arg("figure_time", format_duration(figure)));
  Object evidence{
      {"count", found.count},         {"rounds", value_if(found.rounds > 0, found.rounds)},
      {"time_ns", found.time_ns},     {"bytes", value_if(found.bytes > 0, found.bytes)},
      {"range", unless_empty(range)}, {"from_ns", found.first_ns},
      {"to_ns", found.last_ns}};
  if (rule.pattern->figure != nullptr) evidence.emplace_back(rule.pattern->figure, found.figure);
  return {rule.name,      name, message, std::move(evidence), "", fix_for(rule, found.api),
          found.saving_ns};
}

// For the patterns that matter in a run of that length.
void add_timeline_advice(const Summary& summary, const Explanation& explanation,
                         std::vector<Advice>& advice) {
  if (!explanation.absent_because.empty() || !summary.why_idle_is_unknown().empty()) return;
  for (size_t i = 0; i < explanation.findings.size(); ++i) {
    const Finding& found = explanation.findings[i];
    if (found.count == 0) continue;
    const Rule& rule = *all_rules()[i];
    const int64_t least_ns =
        std::max(kLeastSavingNs, explanation.span_ns / 100 * rule.pattern->least_saving_pct);
    if (!found.is_plain && found.saving_ns < least_ns) continue;
    advice.push_back(advice_on(rule, found));
    // Each rank would save its part at the same time.
    if (summary.is_one_job()) advice.back().saving_ns = found.saving_ns / summary.files;
  }
}

void advise_on(const Summary& summary, const KernelProfile& kernel, bool has_pages,
               std::vector<Advice>& advice) {
  const auto verdict = verdict_on(kernel);
  if (verdict && !verdict->tips.empty()) {
    const Verdict::Tip& tip = verdict->tips.front();
    advice.push_back({tip.rule,
                      *kernel.name,
                      verdict->reason + " " + tip.text,
                      {{"bound", word_for(verdict->bound)},
                       {"compute_pct", tidy(verdict->compute.percent)},
                       {"memory_pct", tidy(verdict->memory.percent)}},
                      ""});
    advice.back().in_text = !has_pages;
    const double busiest_pct = std::max(verdict->compute.percent, verdict->memory.percent);
    if (busiest_pct < kReachablePct && verdict->bound != Verdict::Bound::kUnknown) {
      advice.back().max_saving_ns = std::llround(static_cast<double>(total_ns_of(*kernel.stats)) *
                                                 (1 - std::max(0.0, busiest_pct) / kReachablePct));
    }
  }
  for (const Rule* rule : all_rules()) {
    auto more =
        rule->follow_up != nullptr ? rule->follow_up(summary, kernel, verdict) : std::nullopt;
    if (!more) continue;
    more->rule = rule->name;
    return advice.push_back(std::move(*more));
  }
}

// With --pages, the verdicts are left to the kernels' details.
void add_kernel_advice(const ReportInput& input, std::vector<Advice>& advice) {
  double all_ns = 0;
  for (const KernelProfile& kernel : input.kernels)
    all_ns += static_cast<double>(total_ns_of(*kernel.stats));
  for (size_t i = 0; i < std::min(input.kernels.size(), kKernelsAdvised); ++i) {
    if (static_cast<double>(total_ns_of(*input.kernels[i].stats)) < kShareThatMatters * all_ns)
      break;
    advise_on(input.summary, input.kernels[i], input.options.pages, advice);
  }
}

void add_advice_tables(Report& report, const ReportInput& input) {
  std::vector<Advice> advice;
  add_kernel_advice(input, advice);
  for (const Rule* rule : all_rules()) {
    if (rule->from_totals == nullptr) continue;
    for (Advice& each : rule->from_totals(input)) {
      each.rule = rule->name;
      advice.push_back(std::move(each));
    }
  }
  if (const Explanation* explanation = input.explanation) {
    add_sections(report, explanation->sections);
    add_timeline_advice(input.summary, *explanation, advice);
    advice.insert(advice.end(), explanation->users_advice.begin(), explanation->users_advice.end());
  }
  add_advice(report, std::move(advice));
}

}  // namespace

extern const Analysis kAdviceAnalysis{add_advice_tables};

void apply_rules(const Slice& slice, Findings& findings) {
  findings.resize(all_rules().size());
  for (size_t i = 0; i < findings.size(); ++i) {
    if (const TimelinePattern* pattern = all_rules()[i]->pattern)
      findings[i].merge(pattern->find(slice));
  }
}

void add_tips(const KernelProfile& kernel, Verdict& verdict) {
  for (const Rule* rule : all_rules()) {
    std::string text = rule->tip != nullptr ? rule->tip({kernel, verdict}) : "";
    if (!text.empty()) verdict.tips.push_back({rule->name, std::move(text)});
  }
}

}  // namespace igt
