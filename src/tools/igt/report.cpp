#include "analysis/counters/curve_list.h"
#include "analysis/event_list.h"
#include "analysis/summary/summarizer.h"
#include "base/error.h"
#include "cli/gathering.h"
#include "cli/options/rules_file.h"
#include "cli/outputs/outputs.h"
#include "cli/outputs/trace_page.h"
#include "tools/igt/commands.h"

namespace igt {
namespace {

constexpr const char* kReportFooter =
    R"(A file is a trace of igt prof or igt mem, PyTorch's or other Chrome-format JSON,
an nvprof database, an nsys SQLite export, or a JSON report of igt prof. Several
are added up: as ranks if they come from one job, or else as separate runs.

Examples:
  igt report report1.igt
  igt report run-*.igt
  igt report --explain pytorch.json.gz
  igt report --iteration 5 report1.igt
  igt report --nvtx --top 10 report1.igt
  igt report --kernel 'gemm|attention' --format=json report1.igt
  igt report -o report.html report1.igt
  igt report --events -o events.csv report1.igt
  igt report --curves -o curves.csv report1.igt

Cost: time grows with the trace, and memory does not. Another tool's trace is
converted first. In a large one, idle time and advice need --explain, which
takes longer. The figures are in docs/performance.md.

Exit status: 0, also for a trace that is incomplete; 2 bad usage or input.)";

}  // namespace

int run_report(const std::vector<std::string>& words) {
  OutputOptions output;
  ReportOptions options;
  InputOptions input;
  UserRules rules;
  bool events = false;
  bool curves = false;
  CommandLine line(
      {"report", "FILE...", "Say where the time went in saved traces.", kReportFooter});
  add_output_options(line, output);
  add_report_options(line, options);
  add_narrowing_options(line, input);
  add_rules_option(line, rules);
  line.flag("--events", events, "List the events by time instead");
  line.flag("--curves", curves, "List the first trace's metrics over time instead");
  const auto files = line.parse(words, CommandLine::Operands::kAnywhere);
  if (!files) return 0;
  if (files->empty()) throw Error("no trace to read", "Name one, as in 'igt report report1.igt'.");
  if (events && curves)
    throw Error("--events and --curves are two lists", "Ask for one at a time.");
  if ((events || curves) && output.has_page())
    throw Error("a page has the events and curves already", "Leave out --events and --curves.");

  Outputs outputs(output, Outputs::Mode::kAlone, getpid(), *files);
  const auto write = [&](const Report& report) { return outputs.write(report) ? 0 : kBadInput; };
  if (events) {
    Trace trace = read_as_one(*files, input, output.quiet);
    return write(make_event_report(trace, summarize(trace, options.summary), options));
  }
  std::optional<Trace> first;
  TracePage page({options, {}, &rules}, output.quiet);
  const bool shows_job = output.has_page() && are_ranks_of_a_job(*files);
  const bool needs_events = curves || !rules.empty();
  GatherOptions how{input, options, !curves, !needs_events, output.quiet};
  if (needs_events || (output.has_page() && !shows_job)) {
    how.on_trace = [&](Trace trace) {
      if (curves) return first ? void() : void(first.emplace(std::move(trace)));
      rules.load(trace);
      if (output.has_page() && !shows_job) page.add(std::move(trace));
    };
  }
  Gathered all = gather(*files, how);
  Summary& summary = all.summary;
  Explanation& explanation = all.explanation;
  if (first) return write(make_curve_report(*first, summary, options));
  if (shows_job) page.add(read_as_one(*files, input, output.quiet));
  const bool all_ran = rules.apply(explanation, summary.notes);
  const Report report = make_summary_report(summary, options, &explanation);
  const bool written = outputs.write(report, [&](const Sink& sink) {
    // A job's page has the report of its joined trace, whose times and devices are the timeline's.
    page.write(shows_job ? nullptr : &report, files->size() > 1 ? "All files" : "", sink);
  });
  return all_ran && written ? 0 : kBadInput;
}

}  // namespace igt
