// --metrics and --query-metrics.
#include <fmt/core.h>

#include "analysis/counters/counter_report.h"
#include "analysis/summary/summarizer.h"
#include "base/unicode.h"
#include "gpu/metrics/vocabulary.h"
#include "present/nvprof/results.h"

namespace igt::nvprof {
namespace {

constexpr size_t kNameWidth = 40;

std::string value_text(const Metric* metric, const MetricValue& value) {
  // nvprof gave this one as a fraction.
  if (metric != nullptr && metric->name == "achieved_occupancy")
    return fmt::format("{:f}", value.value / 100);
  if (value.unit == "%") return fmt::format("{:.2f}%", value.value);
  if (value.unit == "B/s") return bytes_text(value.value) + "/s";
  return value.unit.empty() ? fmt::format("{:f}", value.value) : fmt::format("{:.0f}", value.value);
}

// igt keeps the mean of a kernel's launches, so only one launch has a least and a greatest value.
std::vector<TableRow> rows_of(const KernelProfile& kernel, const Choices& options) {
  const auto& asked = options.metrics;
  const bool wants_all = std::count(asked.begin(), asked.end(), "all") > 0;
  std::vector<TableRow> rows;
  for (const auto& [name, value] : kernel.values) {
    const Metric* metric = find_metric(name);
    if (metric != nullptr && !wants_all &&
        std::none_of(asked.begin(), asked.end(),
                     [&](auto& each) { return find_metric(each) == metric; }))
      continue;
    const int64_t launches =
        value.launches >= 1 ? std::llround(value.launches) : kernel.stats->calls();
    const std::string text = value_text(metric, value),
                      meaning(metric != nullptr ? metric->meaning : "");
    rows.push_back({launches, name, options.layout.csv ? meaning : meaning.substr(0, kNameWidth),
                    value_if(launches == 1, text), value_if(launches == 1, text), text});
  }
  return rows;
}

}  // namespace

void print_metrics(const Part& part) {
  const Summary summary = summarize(part.trace, {});
  const bool csv = part.options.layout.csv;
  std::vector<Heading> headings{{"Invocations", Heading::kCount, 11},
                                {"Metric Name", Heading::kText, kNameWidth},
                                {"Metric Description", Heading::kText, kNameWidth},
                                {"Min", Heading::kBare, 10},
                                {"Max", Heading::kBare, 10},
                                {"Avg", Heading::kBare, 10}};
  if (csv)
    headings.insert(headings.begin(), {{"Device", Heading::kText}, {"Kernel", Heading::kText}});
  std::map<uint32_t, std::vector<std::pair<std::string, std::vector<TableRow>>>> devices;
  for (const KernelProfile& kernel : kernel_profiles(summary)) {
    const uint32_t device = kernel.stats->slowest.device;
    auto rows = rows_of(kernel, part.options);
    if (!rows.empty() && part.has_device(device))
      devices[device].emplace_back(*kernel.name, std::move(rows));
  }
  if (devices.empty()) return part.sink("No events/metrics were profiled.\n");
  part.say("Metric result:");
  const auto for_each_row = [&](const RowVisitor& visit) {
    for (const auto& [device, kernels] : devices) {
      if (!csv) part.sink("Device \"" + printable(part.device_text(device)) + "\"\n");
      for (const auto& [name, rows] : kernels) {
        if (!csv) part.sink("    Kernel: " + printable(name) + "\n");
        for (TableRow row : rows) {
          if (csv) row.insert(row.begin(), {part.device_text(device), name});
          visit(row);
        }
      }
    }
  };
  print_sheet(headings, for_each_row, {csv, "auto"}, part.sink);
}

void print_metric_list(const Sink& sink) {
  sink(fmt::format("Available Metrics:\n{:>32}   Description\n", "Name"));
  for (const Metric& metric : vocabulary())
    sink(fmt::format("{:>32}:  {}\n\n", metric.name, metric.meaning));
  sink(
      "'igt prof --list-metrics' says which of these this GPU has. Nsight Compute's names work "
      "too.\n");
}

}  // namespace igt::nvprof
