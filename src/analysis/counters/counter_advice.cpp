// The verdicts on the kernels that matter, and the commands that measure a doubtful one exactly.
#include <fmt/core.h>

#include "analysis/counters/counter_report.h"
#include "base/clock.h"
#include "base/cpp_names.h"
#include "base/process.h"
#include "base/strings.h"
#include "base/units.h"
#include "format/build_names.h"

namespace igt {
namespace {

constexpr size_t kKernelsAdvised = 3;
constexpr double kShareThatMatters = 0.05;  // of all kernel time
constexpr double kReachablePct = 80;        // of a unit's peak, by a well-tuned kernel
constexpr size_t kLongestExpression = 200;

std::string expression_for(const std::string& build) {
  const std::string kernel = without_build(build);
  const std::string plain = plain_name(kernel);
  std::string expression;
  for (const char c : (plain.empty() ? kernel : plain).substr(0, kLongestExpression)) {
    const bool word = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
    if (word) {
      expression += c;
    } else if (!ends_with(expression, ".*")) {
      expression += ".*";
    }
  }
  return expression.empty() ? ".*" : expression;
}

std::string exact_command(const Summary& summary, const std::string& kernel,
                          const std::vector<std::string>& options) {
  std::vector<std::string> words{
      "igt", "prof", "--mode", "inject", "--pages", "--kernel", expression_for(kernel)};
  words.insert(words.end(), options.begin(), options.end());
  for (auto& word : split(summary.fact("command"), '\0')) words.push_back(std::move(word));
  return shell_join(words);
}

std::optional<Advice> on_slow_stretch(const Summary& summary, const KernelProfile& kernel) {
  const Durations& time = kernel.stats->time;
  if (kernel.counters == nullptr || time.count == 0 || summary.files > 1) return std::nullopt;
  const SlowStretch& slow = kernel.counters->slow_stretch;
  const auto usual_ns = static_cast<double>(time.mean_ns());
  if (slow.launch_ns < 1.3 * usual_ns + kMicrosecond ||
      slow.end_ns - slow.start_ns > (slow.last_ns - slow.first_ns) / 2) {
    return std::nullopt;
  }
  // The next run will not keep quite the same pace.
  constexpr int64_t kMarginNs = 100 * kMillisecond;
  const int64_t from_ms = std::max<int64_t>(slow.start_ns - kMarginNs, 0) / kMillisecond;
  const int64_t to_ms = (slow.end_ns + kMarginNs) / kMillisecond;
  return Advice{
      "slow_stretch",
      *kernel.name,
      fmt::format("From {} to {} a launch took {}, against {} on average.",
                  format_duration(slow.start_ns), format_duration(slow.end_ns),
                  format_duration(slow.launch_ns), format_duration(usual_ns)),
      {{"from_ns", slow.start_ns}, {"to_ns", slow.end_ns}},
      exact_command(summary, *kernel.name,
                    {"--from", fmt::format("{}ms", from_ms), "--to", fmt::format("{}ms", to_ms)})};
}

// What polling leaves open about a kernel. Empty where that is nothing.
std::string open_question(const KernelProfile& kernel, const std::optional<Verdict>& verdict) {
  if (kernel.counters == nullptr) return "Polling did not reach it.";
  if (!kernel["sm_utilization"]) return "It is too short to poll at this --interval.";
  if (verdict && verdict->bound == Verdict::Bound::kUnknown)
    return "Its limit could be a unit that was not sampled: " + unread_units(*verdict) + ".";
  if (is_misread("l2_hit_rate", kernel.counters->metrics))
    return "Its L2 hit rate cannot be polled.";
  for (const auto& [name, value] : kernel.values) {
    if (!value.because.empty()) return "Its values are estimates: " + value.because + ".";
  }
  if (verdict && verdict->bound == Verdict::Bound::kLatency)
    return "Polling cannot say what it waits for.";
  return "";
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
  // Exact counters are not to be had for a graph's kernels.
  if (summary.fact("mode") != "poll" || kernel.stats->in_graphs == kernel.stats->calls()) return;
  const MetricValue* waiting = kernel.find("stall_memory_dependency");
  if (waiting != nullptr && waiting->method == Method::kExact) return;  // from a merged file
  if (auto stretch = on_slow_stretch(summary, kernel)) {
    advice.push_back(std::move(*stretch));
  } else if (const std::string question = open_question(kernel, verdict); !question.empty()) {
    advice.push_back(
        {"measure_exactly", *kernel.name, question, {}, exact_command(summary, *kernel.name, {})});
  }
}

}  // namespace

std::vector<Advice> counter_advice(const Summary& summary, const Profiles& kernels,
                                   bool has_pages) {
  double all_ns = 0;
  for (const KernelProfile& kernel : kernels)
    all_ns += static_cast<double>(total_ns_of(*kernel.stats));
  std::vector<Advice> advice;
  for (size_t i = 0; i < std::min(kernels.size(), kKernelsAdvised); ++i) {
    if (static_cast<double>(total_ns_of(*kernels[i].stats)) < kShareThatMatters * all_ns) break;
    advise_on(summary, kernels[i], has_pages, advice);
  }
  return advice;
}

}  // namespace igt
