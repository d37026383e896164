// What a report opens with where a kernel stopped the program.
#include <fmt/core.h>

#include "analysis/analysis.h"
#include "analysis/stacks/stack_report.h"
#include "analysis/summary/summary_tables.h"
#include "base/cpp_names.h"
#include "base/strings.h"
#include "base/units.h"

namespace igt {
namespace {

// The first recorded kernel without a time may be innocent where one before it was left out.
std::string why_no_kernel(const Summary& summary) {
  if (!summary.has_every_kind_of_work() || summary.facts[fact::kInjectOption] ||
      !summary.facts[fact::kNarrowed].empty()) {
    return "only part of the work is in this report";
  }
  return summary.failure->kernels.empty() ? "its launch was not recorded" : "";
}

// As in "(a host function)": it left no record, and so no stack either.
bool is_placeholder(const std::string& kernel) { return starts_with(kernel, "(a "); }

// Empty where there is no line to give, and no way to get one.
std::string launch_line_of(const Summary& summary) {
  const Failure& failure = *summary.failure;
  const char* subject = failure.kernels.size() > 1 ? "The first" : "It";
  if (failure.own_frame)
    return fmt::format("{} was launched from {}.", subject, failure.own_frame->shown());
  if (!failure.stack.empty())
    return fmt::format("{} was launched from a stack with no line of the program's own.", subject);
  if (is_placeholder(failure.kernels[0]) || summary.facts[fact::kStacksOption]) return "";
  return "Record with --stacks to see the line that launched it.";
}

std::string title_of(const Failure& failure, bool is_named) {
  std::string kernel = "a kernel";
  if (is_named && failure.kernels.size() > 1) {
    kernel = "one of these kernels";
  } else if (is_named && !is_placeholder(failure.kernels[0])) {
    kernel = short_function_name(failure.kernels[0]);
  }
  if (failure.kind == Failure::kAssert) return "Failure: a device-side assert failed in " + kernel;
  if (failure.kind == Failure::kFault)
    return fmt::format("Failure: {} stopped the GPU with {}", kernel, failure.error);
  return fmt::format("Failure: {} was still running, and its stream had not moved for {}", kernel,
                     format_duration(failure.stalled_ns.value_or(0)));
}

std::vector<std::string> lines_of(const Summary& summary, const std::string& why_unnamed) {
  const Failure& failure = *summary.failure;
  std::vector<std::string> lines;
  if (!why_unnamed.empty()) {
    lines.push_back("The kernel is not known, since " + why_unnamed + ".");
  } else {
    lines = failure.kernels;
    if (std::string line = launch_line_of(summary); !line.empty()) lines.push_back(std::move(line));
  }
  if (summary.processes.size() > 1)
    lines.push_back(fmt::format("The process was {}.", failure.pid));
  if (failure.kind != Failure::kHang)
    lines.emplace_back(
        "Later calls failed only because of this. 'igt mem' finds the line in the kernel.");
  return lines;
}

void add_failure(Report& report, const ReportInput& input) {
  const Summary& summary = input.summary;
  if (!summary.failure) return;
  const Failure& failure = *summary.failure;
  const std::string why_unnamed = why_no_kernel(summary);
  Object fields{{"kind", Failure::kWords[failure.kind]},
                {"error", unless_empty(failure.error)},
                {"stalled_ns", failure.stalled_ns},
                {"pid", failure.pid},
                {"kernel_absent_because", unless_empty(why_unnamed)}};
  if (why_unnamed.empty()) {
    Array stack;
    for (const StackPlace& place : failure.stack) stack.emplace_back(fields_of(place));
    const Array others(failure.kernels.begin() + 1, failure.kernels.end());
    fields.insert(fields.begin() + 1, {"kernel", failure.kernels[0]});
    fields.insert(fields.end(),
                  {{"other_suspects", value_if(!others.empty(), others)},
                   {"launched_from", failure.own_frame ? fields_of(*failure.own_frame) : Value()},
                   {"stack", value_if(!stack.empty(), stack)}});
  }
  const std::string title = title_of(failure, why_unnamed.empty());
  std::vector<std::string> lines = lines_of(summary, why_unnamed);
  Array shown;
  for (const std::string& line : lines) shown.emplace_back(display_name(line));
  fields.insert(fields.end(), {{"message", title}, {"lines", std::move(shown)}});
  report.fields.insert(report.fields.begin(), {"failure", std::move(fields)});
  report.tables.push_back(make_lines(title, std::move(lines), Style::kName));
  report.tables.back().place = Table::kLead;
}

}  // namespace

extern const Analysis kFailureAnalysis{add_failure};

}  // namespace igt
