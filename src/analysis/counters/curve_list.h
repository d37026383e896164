#pragma once

#include "analysis/summary/summary_report.h"
#include "trace/trace.h"

namespace igt {

struct MetricPoint {
  int64_t start_ns, duration_ns;
  DeviceId device;
  const std::string& metric;
  const MetricValue& value;
  const std::string* kernel;
};

// For each launch of a kernel that has exact values, those of the metrics that were not `sampled`.
void for_each_exact_point(Trace& trace, const Summary& summary,
                          const std::set<std::string>& sampled,
                          const std::function<void(const MetricPoint&)>& visit);

// The igt.curves/1 report: the points that `trace` sampled. A metric that it did not poll gets a
// point for each launch, from the exact values by kernel in `summary`, which may also be of other
// traces. It reads the trace when it is rendered.
Report make_curve_report(Trace& trace, const Summary& summary, const ReportOptions& options);

}  // namespace igt
