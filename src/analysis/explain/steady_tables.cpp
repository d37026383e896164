// The answer with which a report opens: how long a step takes, and what bounds it.
#include <fmt/core.h>

#include "analysis/analysis.h"
#include "analysis/explain/explanation.h"
#include "analysis/operators/operator_totals.h"
#include "analysis/summary/summary_tables.h"
#include "base/strings.h"
#include "base/units.h"

namespace igt {
namespace {

// A device that works less of the time than this is not what bounds the step.
constexpr double kBusyEnough = 0.7;
constexpr size_t kSharesNamed = 3;

struct Bound {
  const char* word;
  std::string sentence;
};

double share_of(int64_t part_ns, const SteadyState& steady) {
  return static_cast<double>(part_ns) / static_cast<double>(steady.iterations.time_ns);
}

// "attention 31%, matrix products 22%"
std::string largest_shares(const std::map<std::string, int64_t>& times, const SteadyState& steady) {
  std::vector<std::string> parts;
  for (const auto* each : sorted_by(times, [](int64_t time_ns) { return time_ns; })) {
    const double share = share_of(each->second, steady);
    if (parts.size() == kSharesNamed || (share < 0.05 && !parts.empty())) break;
    parts.push_back(fmt::format("{} ({:.0f}%)", each->first, 100 * share));
  }
  return join(parts, ", ");
}

Bound bound_of_idle(const SteadyState& steady) {
  std::map<std::string, int64_t> causes;
  int64_t on_device_ns = 0, on_host_ns = 0;
  for (size_t i = 0; i < kIdleCauseCount; ++i) {
    const auto cause = static_cast<IdleCause>(i);
    causes[phrase_for(cause)] = steady.idle_ns[i];
    add_to(cause < IdleCause::kOtherStream ? on_host_ns : on_device_ns, steady.idle_ns[i]);
  }
  const bool is_host = on_host_ns >= on_device_ns;
  const std::string start = is_host ? "It is bound by the host" : "It is bound by waits on the GPU";
  if (on_host_ns == 0 && on_device_ns == 0) return {"host", start + "."};
  return {is_host ? "host" : "waits",
          start + ". Why the GPU is idle: " + largest_shares(causes, steady) + "."};
}

Bound bound_of(const SteadyState& steady) {
  if (share_of(steady.busy_ns(), steady) < kBusyEnough) return bound_of_idle(steady);
  const int64_t compute_ns = steady.split.time_ns(Use::kCompute);
  for (const auto& [use, word] :
       {std::pair(Use::kCommunication, "communication"), std::pair(Use::kCopy, "copies")}) {
    const int64_t alone_ns = steady.split.time_ns(use) - steady.split.both_ns(use, Use::kCompute);
    if (alone_ns <= compute_ns) continue;
    return {word, fmt::format("It is bound by {}, with no kernel beside for {:.0f}% of it.", word,
                              100 * share_of(alone_ns, steady))};
  }
  std::map<std::string, int64_t> parts;
  if (steady.job_ns[static_cast<size_t>(KernelJob::kOther)] < compute_ns / 2) {
    for (size_t i = 1; i < steady.job_ns.size(); ++i)
      parts[phrase_for(static_cast<KernelJob>(i))] = steady.job_ns[i];
  } else {
    for (const auto& [name, time] : steady.work) add_to(parts[brief_name(name)], time.time_ns);
  }
  return {"kernels", "It is bound by kernels: " + largest_shares(parts, steady) + "."};
}

// What the warm-up took beyond as many steady iterations.
int64_t warm_up_cost_ns(const SteadyState& steady) {
  return std::max<int64_t>(0, steady.warm_up.mean_ns() - steady.iteration_ns()) *
         steady.warm_up.count;
}

// The ranks of a job start side by side.
std::string left_out(const SteadyState& steady, int64_t ranks) {
  std::vector<std::string> parts;
  if (steady.start_up_ns / ranks > steady.iteration_ns())
    parts.push_back(format_duration(steady.start_up_ns / ranks) + " of start-up");
  if (steady.warm_up.count >= ranks) {
    parts.push_back(fmt::format("{}, which took {} extra",
                                count_of(steady.warm_up.count / ranks, "warm-up step"),
                                format_duration(warm_up_cost_ns(steady) / ranks)));
  }
  const bool compiles = !parts.empty() && steady.compile_ns / ranks > steady.iteration_ns() / 10;
  if (steady.interruptions.count > 0) {
    parts.push_back(count_of(steady.interruptions.count, "interrupted step") + " of " +
                    format_duration(steady.interruptions.mean_ns()));
  }
  return parts.empty()
             ? ""
             : "Left out: " + join(parts, "; ") + "." +
                   (compiles ? " Compiling and loading code took " +
                                   format_duration(steady.compile_ns / ranks) + " of that."
                             : "");
}

double flops_per_second(const SteadyState& steady) {
  return steady.effort.flops() * 1e9 / static_cast<double>(steady.iterations.time_ns);
}

// The share of the card's peak that the model's arithmetic uses.
Value mfu_pct(const SteadyState& steady, const PeakRates* card) {
  if (card == nullptr || !steady.has_flops()) return {};
  return percent_of(steady.effort.least_ns(*card), static_cast<double>(steady.iterations.time_ns));
}

std::vector<std::string> lead_lines(const SteadyState& steady, const Bound& bound, int64_t ranks,
                                    const Value& mfu, const std::string& owner) {
  const int64_t alike = steady.iterations.count - steady.unlike.count;
  std::vector<std::string> lines{
      fmt::format("A step{} takes {}{}, and the GPU is busy for {:.0f}% of it.", owner,
                  format_duration(steady.iteration_ns()),
                  alike > 1 ? fmt::format(" (the mean of {})", alike) : "",
                  100 * share_of(steady.busy_ns(), steady)),
      bound.sentence};
  if (steady.has_flops()) {
    const auto* percent = std::get_if<double>(&mfu.data);
    lines[0] += fmt::format(
        " It reaches {}FLOP/s{}.", format_flops(flops_per_second(steady)),
        percent != nullptr ? fmt::format(", {:.2g}% of the card's peak (MFU)", *percent) : "");
  }
  if (steady.unlike.count > 0) {
    lines.push_back(fmt::format("Other kernels run in {} of {}, as in a prefill or an evaluation.",
                                count_of(steady.unlike.count, "more step"),
                                format_duration(steady.unlike.mean_ns())));
  }
  if (std::string text = left_out(steady, ranks); !text.empty()) lines.push_back(std::move(text));
  return lines;
}

Table step_work_table(const SteadyState& steady, size_t top) {
  using Item = Entry<decltype(steady.work)>;
  const int64_t steady_count = steady.iterations.count;
  const auto count = static_cast<double>(steady_count);
  return make_table<Item>(
      "step_work", "GPU activities of a step",
      {{{"name", ""}, [](Item item) { return item->first; }},
       {{"label", "", Style::kText, false, true},
        [](Item item) { return label_of_kernel(item->first); }},
       {{"time_pct", "Step(%)", Style::kPercent},
        [&](Item item) { return percent_of(item->second.time_ns, steady.iterations.time_ns); }},
       {{"time_ns", "Time", Style::kDuration},
        [=](Item item) { return item->second.time_ns / steady_count; }},
       {{"calls", "Calls"},
        [=](Item item) { return std::max(1.0, static_cast<double>(item->second.count) / count); }},
       {{"avg_ns", "Avg", Style::kDuration}, [](Item item) { return item->second.mean_ns(); }},
       {{"", "Name", Style::kName}, [](Item item) { return item->first; }}},
      sorted_by(steady.work, [](const TimedCount& time) { return time.time_ns; }), top);
}

void add_steady_answer(Report& report, const ReportInput& input) {
  const SteadyState* steady = input.steady();
  if (steady == nullptr) return;
  const Bound bound = bound_of(*steady);
  const int64_t ranks = input.summary.files_side_by_side();
  const double flops = steady->has_flops() ? steady->effort.flops() : 0;
  const Value mfu = mfu_pct(*steady, card_of(input.summary));
  const auto count = static_cast<double>(steady->iterations.count);
  const auto some = [](const TimedCount& part) {
    return value_if(part.count > 0, Object{{"iterations", part.count}, {"time_ns", part.time_ns}});
  };
  const std::vector<Iterations>& found = input.explanation->iterations;
  const std::string owner =
      found.size() == 1 && found[0].process ? " of " + owner_of_iterations(*found[0].process) : "";
  const std::vector<std::string> lines = lead_lines(*steady, bound, ranks, mfu, owner);
  Object fields{
      {"iterations", steady->iterations.count},
      {"time_ns", steady->iterations.time_ns},
      {"iteration_ns", steady->iteration_ns()},
      {"busy_pct", percent_of(steady->busy_ns(), steady->iterations.time_ns)},
      {"flops_per_iteration", value_if(flops > 0, std::round(flops / count))},
      {"bytes_per_iteration",
       value_if(steady->effort.bytes > 0, std::round(steady->effort.bytes / count))},
      {"flops_per_second", value_if(flops > 0, std::round(flops_per_second(*steady)))},
      {"mfu_pct", mfu},
      {"flops_absent_because", value_if(steady->effort.flops() > 0 && flops == 0,
                                        "the FLOPs of over a fifth of its matrix products and "
                                        "convolutions could not be counted")},
      {"bound_by", bound.word},
      {"message", bound.sentence},
      {"lines", Array(lines.begin(), lines.end())},
      {"unlike", some(steady->unlike)},
      {"interruptions", some(steady->interruptions)},
      {"warm_up", some(steady->warm_up)},
      {"start_up_ns", steady->start_up_ns},
      {"compile_ns", steady->compile_ns}};
  report.fields.emplace_back("steady", std::move(fields));
  report.tables.push_back(with_place(make_lines("Steady state", lines), Table::kLead));
  report.tables.back().is_advice = true;
}

// A model's tables of the whole run are mostly of its start.
void add_step_work(Report& report, const ReportInput& input) {
  if (!input.is_of_model() || input.options.summary.kernels) return;
  report.tables.push_back(
      with_place(step_work_table(*input.steady(), input.options.top), Table::kMain));
}

}  // namespace

const SteadyState* ReportInput::steady() const {
  const bool has_one = explanation != nullptr && explanation->absent_because.empty() &&
                       explanation->steady && summary.why_idle_is_unknown().empty();
  return has_one ? &*explanation->steady : nullptr;
}

bool ReportInput::is_of_model() const {
  return steady() != nullptr && steady()->framework != Framework::kNone;
}

extern const Analysis kSteadyAnalysis{add_steady_answer};
extern const Analysis kStepWorkAnalysis{add_step_work};

}  // namespace igt
