#pragma once

#include "analysis/summary_report.h"
#include "trace/trace.h"

namespace igt {

// The igt.curves/1 report: the points that `trace` polled. A metric that it did not poll gets a
// point for each launch, from the exact values by kernel in `summary`, which may also be of other
// traces. It reads the trace when it is rendered.
Report make_curve_report(Trace& trace, const Summary& summary, const ReportOptions& options);

}  // namespace igt
