// What a session prints and writes, from its summary and from its trace.
#include "analysis/counters/counter_report.h"
#include "base/strings.h"
#include "cli/outputs/trace_page.h"
#include "cli/terminal/console.h"
#include "tools/prof/session.h"

namespace igt {

// Nothing where it lacks some of what the summary has, or went to a pipe.
std::optional<Trace> Session::reopen_trace() {
  if (recording_.counted(LossStat::kUnwrittenChunks) > 0) return std::nullopt;
  try {
    if (copy_) return copy_->take();
    if (traces_.first() == nullptr) return std::nullopt;
    return Trace(traces_.first()->read_back(), traces_.first()->path());
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Returns 0, or the status for a gate that failed or for a failure of igt's own.
int Session::write_report(bool saved, bool ended_well) {
  if (auto trace = options_.print_instead ? reopen_trace() : std::nullopt) {
    options_.print_instead(*trace, keeps_earlier_files_);
    return 0;
  }
  Summary summary = summarizer_.summary();
  const bool is_large = summary.launches() > kLaunchesExplainedUnasked && !options_.report.explain;
  const bool asks_more = baseline_ || !options_.rules->empty();
  std::optional<Trace> trace =
      is_large && !needs_trace() && summary.devices_exact() ? std::nullopt : reopen_trace();
  if (trace && saved && (flight_ || !summary.devices_exact()))
    summary = summarize(*trace, options_.report.summary);

  Explanation explanation =
      trace ? explain(*trace, summary, options_.report.explain) : too_large_to_explain();
  if (!trace && !is_large) explanation.absent_because = "the trace could not be read back";
  Side side;
  Diff diff;
  bool answered = true;
  try {
    if (asks_more && !trace) throw Error("the trace could not be read back");
    if (asks_more) options_.rules->load(*trace);
    answered = options_.rules->apply(explanation, summary.notes);
    if (baseline_) {
      add_trace(side, *trace, options_.gate.warmup);
      diff = compare(*baseline_, side, options_.gate);
    }
  } catch (const Error& error) {
    summary.notes.push_back(std::string(baseline_ ? "--baseline" : "--rules") +
                            " was not applied: " + error.what());
    diff.undecided_because = summary.notes.back();
    answered = false;
  }
  Report report = make_summary_report(summary, options_.report, &explanation);
  if (baseline_) add_gate_result(report, diff, *baseline_);
  TracePage page({options_.report, options_.gate}, options_.output.quiet);
  if (trace && options_.output.has_page()) page.add(std::move(*trace));
  const bool written =
      outputs_->write(report, [&](const Sink& sink) { page.write(&report, "", sink); });
  if (!written) return kIgtFailed;
  return !answered || !diff.passes() || (ended_well && !meets_requirement(summary)) ? 1 : 0;
}

std::string Session::export_summary(const std::string& extension) const {
  const Summary summary = summarizer_.summary();
  std::string text;
  const Format format = format_of_extension(extension).value_or(Format::kJson);
  render(make_summary_report(summary, options_.report),
         format == Format::kHtml ? Format::kJson : format, {},
         [&](std::string_view piece) { text += piece; });
  return text;
}

bool Session::meets_requirement(const Summary& summary) const {
  const bool applies = options_.counters.required && !summary.facts[fact::kCountersAsked].empty();
  const std::string shortfall = applies ? shortfall_of(summary) : "";
  if (!shortfall.empty()) {
    print_error(Error("--require-metrics is not met",
                      shortfall + (ends_with(shortfall, ".") ? "" : ".") +
                          " Times alone pass only without --require-metrics."));
  }
  return shortfall.empty();
}

}  // namespace igt
