#include "analysis/counters/counter_report.h"
#include "analysis/counters/counter_totals.h"

namespace igt {

namespace {

void add_counter_tables(Report& report, const ReportInput& input) {
  const size_t top = input.options.top;
  add_metric_tables(report, input.summary, input.kernels, top);
  if (input.options.summary.range_tree) add_range_overview(report, input.summary, top);
  if (input.options.pages) add_kernel_details(report, input.kernels, top);
  add_source_tables(report, input.summary, top);
  add_counter_status(report, input.summary);
}

}  // namespace

extern const Analysis kCounterAnalysis{add_counter_tables, make_totals<CounterTotals>};

}  // namespace igt
