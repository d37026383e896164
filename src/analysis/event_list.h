#pragma once

#include "analysis/summary/summary_report.h"
#include "trace/timeline.h"

namespace igt {

// The igt.events/1 report: every event by time, with work linked to the call that launched it.
// It reads the trace as it is printed; the trace and the options must outlive it.
Report make_event_report(Trace& trace, const Summary& summary, const ReportOptions& options);

// Gives one event's fields in that report. The catalog must outlive it.
std::function<Object(const Event&)> event_describer(const Catalog& catalog);

}  // namespace igt
