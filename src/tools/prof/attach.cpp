#include <fmt/core.h>

#include "base/strings.h"
#include "base/units.h"
#include "cli/exit_status.h"
#include "cli/installation.h"
#include "gpu/apis.h"
#include "tools/prof/commands.h"
#include "tools/prof/preflight.h"
#include "tools/prof/session.h"

namespace igt {
namespace {

constexpr const char* kHint = "'igt attach --list' shows the candidates.";

constexpr const char* kAttachFooter =
    R"(It records until --duration is over, Ctrl-C, or the end of the process, and then
leaves the process running as before. It needs the right to ptrace it.

Examples:
  igt attach --list                     the processes that use a GPU
  igt attach 4242 --duration 5          record five seconds
  igt attach 4242 --duration 5 --cpu    and name the line that starves the GPU
  igt attach 4242 --live                watch its kernels, as with top
  igt attach 4242 --keep-last 30s       stay attached, for 'igt ctl 4242 dump'

Overhead: that of 'igt prof --mode trace' while attached, and none afterwards.
Counters and ranges need a program that igt starts.

Exit status: 0 fine; 1 a rule could not be applied; 2 bad usage, or igt could
not attach.)";

int list_candidates(const OutputOptions& output, const std::string& collector) {
  Outputs outputs(output, Outputs::Mode::kAlone, getpid(), {});
  using Row = const Candidate&;
  const auto candidates = find_candidates(collector);
  Report report{"igt.attach/1", {}, {}, {}, {}};
  report.tables.push_back(make_table<Candidate>(
      "processes", "Processes that have loaded " + api_titles(),
      {{{"pid", "PID"}, [](Row row) { return row.pid; }},
       {{"user", "User", Style::kText}, [](Row row) { return row.user; }},
       {{"apis", ""}, [](Row row) { return Array(row.apis.begin(), row.apis.end()); }},
       {{"", "API", Style::kText}, [](Row row) { return join(row.apis, ","); }},
       {{"can_attach", ""}, [](Row row) { return row.obstacle.empty(); }},
       {{"obstacle", "Cannot attach", Style::kText},
        [](Row row) { return unless_empty(row.obstacle); }},
       {{"command", "Command", Style::kName}, [](Row row) { return row.command; }}},
      candidates));
  if (candidates.empty()) {
    report.banner.emplace_back(
        (geteuid() == 0 ? "No process has loaded " : "None of your processes has loaded ") +
        api_titles());
  }
  return outputs.write(report) ? 0 : kBadInput;
}

int attach_to(pid_t pid, const ProfOptions& options, const std::string& collector) {
  // A script starts its background jobs with this ignored, and then sends it to end them.
  std::signal(SIGINT, SIG_DFL);
  Attachee process(pid, collector);
  Session session(options, process_arguments(pid), true);
  session.recording().state(fact::kAttachedPid, pid);
  session.open_outputs(pid, fmt::format("/proc/{}/exe", pid));
  session.recorder().enter(process, options.cupti);
  session.start_saving();
  session.begin_run(now_ns());
  session.recorder().record(process, [&] {
    const auto& duration_ns = options.recorder.duration_ns;
    if (options.output.quiet) return;
    session.notify(fmt::format("Attached to process {}{}", pid,
                               duration_ns ? " for " + format_duration(*duration_ns)
                                           : ". Ctrl-C ends the recording and leaves it running"));
  });
  session.end_run();
  const int verdict = session.finish(0);
  return verdict == kIgtFailed ? kBadInput : verdict;
}

}  // namespace

pid_t parse_pid(const std::string& text, const std::string& hint) {
  try {
    return static_cast<pid_t>(parse_integer(text, 1, INT32_MAX));
  } catch (const Error&) {
    throw Error("'" + text + "' is not the id of a process", hint);
  }
}

int run_attach(const std::vector<std::string>& words) {
  ProfOptions options;
  bool lists = false;
  CommandLine line({"attach", "PID",
                    "Record a " + api_titles() + " process that is running already.",
                    kAttachFooter});
  line.direct_flag("--list", lists, "List the processes that igt could attach to");
  add_attach_options(line, options);
  const auto operands = line.parse(words, CommandLine::Operands::kAnywhere);
  if (!operands) return 0;
  if (operands->size() != (lists ? 0 : 1)) {
    throw Error(lists ? "--list takes no process" : "attach takes the id of one process",
                std::string("Write it like: igt attach 4242 --duration 5. ") + kHint);
  }
  const std::string collector = real_path(library_folder() + "/" + kCollectorName);
  if (collector.empty())
    throw errno_error(std::string("cannot read ") + kCollectorName, "Install igt again.");
  if (lists) return list_candidates(options.output, collector);
  resolve_running_options(line, options);
  if (!options.cupti.empty()) check_cuda_support(options);
  return attach_to(parse_pid(operands->front(), kHint), options, collector);
}

}  // namespace igt
