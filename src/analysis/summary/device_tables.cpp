// The tables of processes and devices.
#include "analysis/analysis.h"
#include "analysis/summary/summary_tables.h"

namespace igt {

namespace {

constexpr size_t kProcessesInText = 10;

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

void add_device_table(Report& report, const ReportInput& input) {
  const Summary& summary = input.summary;
  report.tables.push_back(with_place(device_table(summary), Table::kMain));
  // A job of many GPUs has its table of ranks instead.
  if (summary.job.ranks.size() > 1 && summary.devices.size() > kProcessesInText)
    report.tables.back().title.clear();
}

void add_process_tables(Report& report, const ReportInput& input) {
  const Summary& summary = input.summary;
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
        make_table("", "Processes", fields, items,
                   input.options.top_or_all() > 0 ? input.options.top_or_all() : kProcessesInText));
    report.tables.back().place = Table::kMinor;
  }
}

}  // namespace

extern const Analysis kDeviceAnalysis{add_device_table};
extern const Analysis kProcessAnalysis{add_process_tables};

}  // namespace igt
