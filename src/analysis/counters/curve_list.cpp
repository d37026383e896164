#include "analysis/counters/curve_list.h"

#include <set>

#include "analysis/counters/counter_report.h"
#include "format/device_label.h"
#include "gpu/metrics/control_range.h"
#include "trace/timeline.h"

namespace igt {
namespace {

using Visit = std::function<void(const MetricPoint&)>;

// Returns the metrics that it saw.
std::set<std::string> visit_sampled(Trace& trace, const Visit& visit) {
  const Catalog& catalog = trace.catalog();
  std::set<uint32_t> ids;
  trace.read([&](const Rows& rows, uint16_t /*run*/) {
    const auto* points = std::get_if<std::vector<CurvePoint>>(&rows);
    if (points == nullptr) return;
    for (const CurvePoint& point : *points) {
      if (catalog.find_name(point.metric) != nullptr) ids.insert(point.metric);
      visit({point.start_ns,
             point.duration_ns,
             point.device,
             catalog.name(point.metric),
             {point.value.value(), catalog.name(point.unit), Method::kSampled, "", 0},
             nullptr});
    }
  });
  std::set<std::string> names;
  for (const uint32_t id : ids) names.insert(catalog.name(id));
  return names;
}

}  // namespace

void for_each_exact_point(Trace& trace, const Summary& summary,
                          const std::set<std::string>& sampled, const Visit& visit) {
  std::map<std::string, MetricValues> kernels;
  for (const auto& [kernel, counters] : summary.kernel_counters) {
    for (const auto& [metric, stats] : counters.metrics) {
      const auto value = kernel_value(stats);
      if (value && stats.exact.denominator > 0 && has_curve(metric) && sampled.count(metric) == 0) {
        kernels[kernel].emplace_back(metric, *value);
      }
    }
  }
  if (kernels.empty()) return;
  for_each_in_time_order(trace, [&](const Event& event) {
    const auto* work = std::get_if<Work>(&event.row);
    if (work == nullptr || work->kind != WorkKind::kKernel || !work->timed()) return;
    const auto found = kernels.find(trace.catalog().name(work->name));
    if (found == kernels.end()) return;
    for (const auto& [metric, value] : found->second) {
      const MetricSum& sum = summary.kernel_counters.at(found->first).metrics.at(metric).exact;
      const double measured_ns = sum.kernel_ns / sum.launches;
      const auto ns = static_cast<double>(work->duration_ns);
      MetricValue shown = value;
      if (times_differ(ns, measured_ns)) {
        shown.method = Method::kEstimated;
      }
      visit({event.time_ns, work->duration_ns, work->device, metric, shown, &found->first});
    }
  });
}

Report make_curve_report(Trace& trace, const Summary& summary, const ReportOptions& options) {
  Report report = make_report_frame(summary, "igt.curves/1");
  const int64_t origin_ns = trace.catalog().origin_ns();
  using Row = const MetricPoint&;
  const Fields<MetricPoint> fields{
      {{"start_ns", "Start", Style::kInstant}, [=](Row row) { return row.start_ns - origin_ns; }},
      {{"duration_ns", "Duration", Style::kDuration}, [](Row row) { return row.duration_ns; }},
      {{"device", ""}, [](Row row) { return row.device; }},
      {{"", "Device", Style::kText, true},
       [&trace](Row row) { return device_label(trace.catalog(), row.device); }},
      {{"name", "Metric", Style::kText}, [](Row row) { return row.metric; }},
      {{"value", ""}, [](Row row) { return tidy(row.value.value); }},
      {{"", "Value"}, [](Row row) { return metric_text(row.value); }},
      {{"unit", ""}, [](Row row) { return row.value.unit; }},
      {{"method", "Method", Style::kText, true},
       [](Row row) { return word_for(row.value.method); }},
      {{"kernel", "Kernel", Style::kName},
       [](Row row) { return row.kernel != nullptr ? Value(*row.kernel) : Value(); }},
      {{"device_number", ""},
       [&trace](Row row) { return api_number(trace.catalog(), row.device); }}};
  const auto for_each = [&trace, &summary, top = options.top](const auto& visit) {
    size_t shown = 0;
    const Visit up_to_top = [&](Row row) {
      if (top == 0 || ++shown <= top) visit(row);
    };
    for_each_exact_point(trace, summary, visit_sampled(trace, up_to_top), up_to_top);
  };
  report.tables.push_back(make_streamed_table("curves", "Curves", fields, for_each));
  if (!summary.facts[fact::kCounterPasses] && summary.cards.empty()) {
    report.warnings.emplace_back("--curves has nothing to show: no counters or sensors were read");
  }
  if (options.summary.kernels && summary.facts[fact::kMode] == "poll") {
    report.warnings.emplace_back("--kernel does not narrow sampled curves: they are the device's");
  }
  return report;
}

}  // namespace igt
