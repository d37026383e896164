#include "analysis/counters/curve_list.h"
#include "analysis/event_list.h"
#include "analysis/summarizer.h"
#include "base/error.h"
#include "tools/common/outputs.h"
#include "tools/igt/commands.h"

namespace igt {
namespace {

constexpr const char* kFooter = R"(Several files are added up as separate runs.

Examples:
  igt report report1.igt
  igt report --nvtx --top 10 report1.igt
  igt report --kernel 'gemm|attention' --format=json report1.igt
  igt report --events -o events.csv report1.igt
  igt report --curves -o curves.csv report1.igt

Cost: about a second and 50 MB for 10 million launches, on two cores.

Exit status: 0, also for a trace that is incomplete; 2 bad usage or input.)";

}  // namespace

int run_report(const std::vector<std::string>& words) {
  OutputOptions output;
  ReportOptions options;
  bool events = false;
  bool curves = false;
  CommandLine line({"report", "FILE...", "Print the summary of saved traces.", kFooter});
  add_output_options(line, output);
  add_report_options(line, options);
  line.flag("--events", events, "List one trace's events by time instead");
  line.flag("--curves", curves, "List the first trace's metrics over time instead");
  const auto files = line.parse(words, CommandLine::Operands::kAnywhere);
  if (!files) return 0;
  if (files->empty()) throw Error("no trace to read", "Name one, as in 'igt report report1.igt'.");
  if (events && files->size() > 1) throw Error("--events lists one trace at a time");
  if (events && curves)
    throw Error("--events and --curves are two lists", "Ask for one at a time.");

  Outputs outputs(output, Outputs::Mode::kAlone, getpid(), *files);
  std::optional<Trace> trace = Trace::open(files->front());
  Summary summary = summarize(*trace, options.summary);
  if (events) return outputs.write(make_event_report(*trace, summary, options)) ? 0 : kBadInput;
  for (size_t i = 1; i < files->size(); ++i) {
    trace.reset();
    trace.emplace(Trace::open((*files)[i]));
    summary.merge(summarize(*trace, options.summary));
  }
  trace.reset();
  if (curves) {
    trace.emplace(Trace::open(files->front()));
    return outputs.write(make_curve_report(*trace, summary, options)) ? 0 : kBadInput;
  }
  return outputs.write(make_summary_report(summary, options)) ? 0 : kBadInput;
}

}  // namespace igt
