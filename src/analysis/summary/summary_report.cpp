#include "analysis/summary/summary_report.h"

#include <fmt/core.h>

#include "analysis/counters/counter_report.h"
#include "analysis/explain/explanation.h"
#include "analysis/ranks/rank_report.h"
#include "analysis/stacks/stack_report.h"
#include "base/process.h"
#include "base/strings.h"
#include "base/units.h"

namespace igt {
namespace {

constexpr size_t kProcessesInText = 10;

std::vector<std::string> command_of(const Summary& summary) {
  return split(summary.fact("command"), '\0');
}

bool is_complete(const Summary& summary) {
  return summary.complete() && missing_ranks(summary).empty();
}

// The ranks of a job run side by side.
bool is_one_job(const Summary& summary) {
  return !summary.job.ranks.empty() && summary.job.has_each_once();
}

// Nothing while a run has not ended.
std::optional<int64_t> run_time_ns(const Summary& summary) {
  int64_t total_ns = 0;
  for (const Run& run : summary.runs) {
    if (run.ended == 0) return std::nullopt;
    is_one_job(summary) ? void(total_ns = std::max(total_ns, run.duration_ns))
                        : add_to(total_ns, run.duration_ns);
  }
  return summary.runs.empty() ? std::nullopt : std::optional(total_ns);
}

// Nothing where a run has none.
std::optional<uint32_t> exit_status_of(const Summary& summary) {
  const auto has_one = [](const Run& run) { return run.ended == Run::kEnded; };
  if (summary.runs.empty() || !std::all_of(summary.runs.begin(), summary.runs.end(), has_one))
    return std::nullopt;
  const auto failed = std::find_if(summary.runs.begin(), summary.runs.end(),
                                   [](const Run& run) { return run.exit_status != 0; });
  return failed != summary.runs.end() ? failed->exit_status : 0;
}

Value option_value(const std::string& name, const std::string& text) {
  if (ends_with(name, "_ns") || starts_with(name, "launch_"))
    return std::strtoll(text.c_str(), nullptr, 10);
  return text == "true" ? Value(true) : Value(text);
}

Object run_fields(const Summary& summary) {
  const auto words = command_of(summary);
  Object run{{"command", unless_empty(shell_join(words))},
             {"argv", value_if(!words.empty(), Array(words.begin(), words.end()))}};
  Object versions;
  Object options;
  for (const auto& [key, value] : summary.facts) {
    const std::string name = key.substr(key.find('.') + 1);
    if (starts_with(key, "version.")) versions.emplace_back(name, value);
    if (starts_with(key, "option.")) options.emplace_back(name, option_value(name, value));
    if (key == "mode" || std::count(kPlainFacts.begin(), kPlainFacts.end(), key) != 0)
      run.emplace_back(key, value);
    if (key == "attached") run.emplace_back(key, true);
    if (key == "dump.reason") run.emplace_back("dumped_because", value);
  }
  const auto time_ns = run_time_ns(summary);
  const auto& cost = summary.cost;
  run.insert(
      run.end(),
      {{"options", options},
       {"versions", versions},
       {"runs", summary.runs.size()},
       {"duration_ns", time_ns},
       {"pauses", value_if(summary.pauses > 0, summary.pauses)},
       {"paused_ns", value_if(summary.pauses > 0, summary.paused_ns)},
       {"exit_status", exit_status_of(summary)},
       {"overhead", cost && cost->cpu_ns > 0
                        ? Object{{"igt_cpu_ns", cost->cpu_ns},
                                 {"igt_peak_memory_bytes",
                                  value_if(cost->peak_memory_bytes > 0, cost->peak_memory_bytes)}}
                        : Value()}});
  return run;
}

Object tallies_of(const Summary& summary, bool losses) {
  Object counts;
  for (const auto& [name, tally] : summary.tallies) {
    if ((tally.is_loss != 0) == losses && tally.count > 0) counts.emplace_back(name, tally.count);
  }
  const size_t missing = losses ? missing_ranks(summary).size() : 0;
  if (missing > 0) counts.emplace_back("missing_ranks", missing);
  return counts;
}

std::string banner_of(const Summary& summary) {
  std::string line = shell_join(command_of(summary));
  if (line.empty()) line = summary.fact("source");
  if (line.empty()) line = "(unknown command)";
  if (is_one_job(summary)) {
    line += ", " + ranks_text(summary);
  } else if (summary.files > 1) {
    line += " and " + count_of(summary.files - 1, "more trace");
  } else if (summary.runs.size() > 1) {
    line += fmt::format(", {} runs", summary.runs.size());
  }
  if (const auto time_ns = run_time_ns(summary)) {
    line +=
        (summary.fact("dump.partial").empty() ? ": " : ": the last ") + format_duration(*time_ns);
  }
  if (const auto status = exit_status_of(summary)) line += fmt::format(", exit status {}", *status);
  return is_complete(summary) ? line : line + " (INCOMPLETE, see the warnings)";
}

// What the options left out of the recording. Empty where they left out nothing.
std::string partial_recording(const Summary& summary) {
  const auto time_of = [&](const char* key) {
    return format_duration(std::strtod(summary.fact(key).c_str(), nullptr));
  };
  std::vector<std::string> options;
  if (!summary.has_every_kind_of_work())
    options.push_back("--trace " + summary.fact("option.trace"));
  if (!summary.fact("option.inject").empty()) options.emplace_back("--inject");
  if (!summary.fact("option.delay_ns").empty())
    options.push_back("--delay " + time_of("option.delay_ns"));
  if (!summary.fact("option.duration_ns").empty())
    options.push_back("--duration " + time_of("option.duration_ns"));
  if (!summary.fact("dump.partial").empty())
    options.push_back("--keep-last " + summary.fact("option.keep_last"));
  if (summary.pauses > 0) options.push_back("paused for " + format_duration(summary.paused_ns));
  return options.empty() ? "" : "Only part of the work was recorded: " + join(options, " ");
}

Object totals_of(const Summary& summary) {
  std::map<WorkKind, WorkStats> kinds;
  for (const auto& [key, stats] : summary.work) {
    kinds[key.kind].WorkTotals::merge(stats);
    add_to(kinds[key.kind].bytes, stats.bytes);
    kinds[key.kind].unsized += stats.unsized;
  }
  Durations calls;
  Durations waits;
  int64_t measured_calls = 0;
  for (const auto& [name, stats] : summary.calls) {
    calls.merge(stats.time);
    measured_calls += stats.measured;
    if (stats.category == Category::kWait) waits.merge(stats.time);
  }
  return {
      {"kernels", kinds[WorkKind::kKernel].calls()},
      {"kernel_ns", total_ns_of(kinds[WorkKind::kKernel])},
      {"copies", kinds[WorkKind::kCopy].calls()},
      {"copy_bytes", value_if(kinds[WorkKind::kCopy].unsized == 0, kinds[WorkKind::kCopy].bytes)},
      {"copy_ns", kinds[WorkKind::kCopy].time.total_ns},
      {"memsets", kinds[WorkKind::kMemset].calls()},
      {"api_calls", calls.count + measured_calls},
      {"api_ns", calls.total_ns},
      {"waits", waits.count},
      {"wait_ns", waits.total_ns}};
}

Table device_table(const Summary& summary) {
  using Item = Entry<decltype(Activity::devices)>;
  const auto timed = [](const char* key, const char* heading, Style style, const auto& get) {
    return Field<Item>{{key, heading, style}, [=](Item item) {
                         return value_if(item->second.has_work, get(item->second));
                       }};
  };
  const auto allocated = [](const char* key, const char* heading, Style style, auto get) {
    return Field<Item>{{key, heading, style}, [=](Item item) {
                         return value_if(item->second.allocations > 0, get(item->second));
                       }};
  };
  using Stats = const DeviceStats&;
  const Value no_idle = unless_empty(summary.why_idle_is_unknown());
  const bool knows_idle = no_idle.empty();
  const Value no_peak = unless_empty(summary.why_memory_is_unknown());
  const bool knows_peak = no_peak.empty();
  const Fields<Item> fields{
      {{"name", "Name", Style::kName}, [](Item item) { return item->first.name; }},
      {{"id", ""}, [](Item item) { return item->first.id; }},
      {{"number", ""}, [](Item item) { return item->first.number; }},
      {{"label", summary.devices.size() > 1 ? "Device" : "", Style::kText},
       [](Item item) { return unless_empty(item->first.label); }},
      {{"api", ""}, [](Item item) { return word_for(item->first.api); }},
      {{"uuid", ""}, [](Item item) { return unless_empty(item->first.uuid); }},
      timed("busy_pct", "Busy(%)", Style::kPercent,
            [=](Stats stats) {
              return value_if(knows_idle, percent_of(stats.busy_ns, stats.span_ns));
            }),
      timed("busy_ns", "Busy", Style::kDuration, [](Stats stats) { return stats.busy_ns; }),
      timed("idle_ns", "Idle", Style::kDuration,
            [=](Stats stats) { return value_if(knows_idle, stats.span_ns - stats.busy_ns); }),
      timed("idle_absent_because", "", Style::kText, [=](Stats) { return Value(no_idle); }),
      timed("span_ns", "Span", Style::kDuration, [](Stats stats) { return stats.span_ns; }),
      timed("busy_method", "", Style::kText, [](Stats stats) { return method(stats.busy_exact); }),
      allocated("peak_memory_bytes", "Peak memory", Style::kBytes,
                [=](Stats stats) { return value_if(knows_peak, stats.peak_bytes); }),
      allocated("peak_memory_method", "", Style::kText,
                [=](Stats stats) { return value_if(knows_peak, method(stats.peak_exact)); }),
      {{"peak_memory_absent_because", ""}, [=](Item) { return Value(no_peak); }},
      allocated("allocations", "Allocations", Style::kNumber,
                [](Stats stats) { return stats.allocations; })};
  return make_table("devices", "Devices", with_optional(fields, {"span_ns", "allocations"}),
                    sorted_by(summary.devices, [](Stats) { return 0; }));
}

void add_process_tables(Report& report, const Summary& summary, size_t top) {
  using Item = const ProcessStats*;
  std::vector<Item> items;
  for (const ProcessStats& process : summary.processes) items.push_back(&process);
  std::stable_sort(items.begin(), items.end(),
                   [](Item a, Item b) { return a->launched.gpu_ns > b->launched.gpu_ns; });
  const auto launched =
      launched_fields<Item>(summary, [](Item item) -> auto& { return item->launched; });
  const Fields<Item> fields{
      {{"pid", "PID"}, [](Item item) { return item->process.pid; }},
      {{"rank", ""},
       [](Item item) { return value_if(item->process.ranks != 0, item->process.rank); }},
      {{"parent_pid", ""}, [](Item item) { return item->process.parent_pid; }},
      launched("kernels", "Kernels", Style::kNumber, &Launched::kernels),
      launched("kernel_ns", "", Style::kDuration, &Launched::kernel_ns),
      launched("gpu_ns", "GPU time", Style::kDuration, &Launched::gpu_ns),
      {{"ending", "Ending", Style::kText},
       [](Item item) { return word_for(item->process.ending); }},
      {{"command", "Command", Style::kName}, [](Item item) { return item->process.command; }}};
  report.tables.push_back(make_table("processes", "", fields, items));
  if (items.size() <= summary.job.ranks.size()) return;
  if (items.size() > std::max<size_t>(1, summary.runs.size()) || summary.files > 1) {
    report.tables.push_back(
        make_table("", "Processes", fields, items, top > 0 ? top : kProcessesInText));
  }
}

}  // namespace

Report make_report_frame(const Summary& summary, std::string schema) {
  std::vector<std::string> banner{banner_of(summary)};
  if (const std::string part = partial_recording(summary); !part.empty()) banner.push_back(part);
  if (const std::string part = summary.fact("narrowed"); !part.empty())
    banner.push_back("Only " + part);
  if (const std::string pid = summary.fact("attached"); !pid.empty())
    banner.push_back("Attached to process " + pid + " while it ran");
  if (const std::string reason = summary.fact("dump.reason"); !reason.empty())
    banner.push_back("Written because " + reason);
  return {std::move(schema),
          banner,
          {{"complete", is_complete(summary)},
           {"run", run_fields(summary)},
           {"losses", tallies_of(summary, true)},
           {"anomalies", tallies_of(summary, false)}},
          {},
          warnings_of(summary)};
}

Report make_summary_report(const Summary& summary, const ReportOptions& options,
                           const Explanation* explanation) {
  Report report = make_report_frame(summary, "igt.report/1");
  report.fields.insert(report.fields.begin() + 2, {"totals", totals_of(summary)});
  report.fields.emplace_back("methods", Object{{"percentiles", "estimated"}, {"other", "exact"}});
  add_failure(report, summary);
  add_work_tables(report, summary, options.top);
  add_call_tables(report, summary, options.top);
  add_range_tables(report, summary, options.top, options.summary.range_tree);
  add_stack_tables(report, summary, options);
  add_repeat_table(report, summary, options.top);
  add_process_tables(report, summary, options.top);
  report.tables.push_back(device_table(summary));
  // A job of many GPUs has its table of ranks instead.
  if (summary.job.ranks.size() > 1 && summary.devices.size() > kProcessesInText)
    report.tables.back().title.clear();
  add_rank_tables(report, summary, options.top);
  if (explanation != nullptr) add_explanation_tables(report, summary, *explanation, options);
  add_energy_tables(report, summary, options.top);
  const Profiles profiles =
      summary.fact("counters.passes").empty() ? Profiles() : kernel_profiles(summary);
  add_metric_tables(report, summary, profiles, options.top);
  if (options.summary.range_tree) add_range_overview(report, summary, options.top);
  if (options.pages) add_kernel_pages(report, profiles, options.top);
  add_source_tables(report, summary, options.top);
  add_counter_status(report, summary);
  std::vector<Advice> advice = counter_advice(summary, profiles, options.pages);
  if (auto throttled = throttling_advice(summary)) advice.push_back(std::move(*throttled));
  if (explanation != nullptr) {
    add_sections(report, explanation->sections);
    std::vector<Advice> found = advice_in(*explanation, summary);
    for (Advice& each : found) {  // each rank would save its part at the same time
      if (is_one_job(summary) && each.saving_ns && !each.is_users) *each.saving_ns /= summary.files;
    }
    advice.insert(advice.end(), found.begin(), found.end());
  }
  add_advice(report, std::move(advice));

  const auto& kernels = options.summary.kernels;
  if (const std::string filter = summary.fact("kernel_filter"); !filter.empty())
    report.banner.push_back("Only the kernels that match " + filter);
  const auto is_kernel = [](const auto& entry) { return entry.first.kind == WorkKind::kKernel; };
  if (kernels && std::none_of(summary.work.begin(), summary.work.end(), is_kernel)) {
    report.warnings.push_back("--kernel '" + kernels->expression() + "' matched no kernel");
  }
  if (options.summary.range_tree && summary.ranges.empty()) {
    report.warnings.emplace_back("--nvtx has nothing to group by: no range was recorded");
  }
  if (!summary.devices_exact()) {
    report.warnings.emplace_back(
        "Busy time or peak memory is estimated, because events came far out of order");
  }
  return report;
}

}  // namespace igt
