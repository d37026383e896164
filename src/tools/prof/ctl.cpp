#include <fmt/core.h>

#include "base/error.h"
#include "base/process.h"
#include "cli/exit_status.h"
#include "cli/outputs/outputs.h"
#include "record/control.h"
#include "tools/prof/commands.h"

namespace igt {
namespace {

constexpr const char* kCtlHint = "'igt ctl list' shows what can be controlled.";
constexpr const char* kUsage = "Write it like: igt ctl 4242 start, stop or dump; or igt ctl list.";
constexpr int kGenerationLimit = 64;

constexpr const char* kCtlFooter =
    R"(PID is that of igt prof or igt attach, of its program, or of a process that the
program started. Only the same user and root can control it.

  start  record from now on; it returns once the program is being recorded
  stop   pause, and let the program run at its own speed
  dump   write what igt holds as a whole trace, and go on: dumpN.igt, or -o
  list   show the recordings that can be controlled

Examples:
  igt prof --start-paused python server.py &
  igt ctl $! start; sleep 5; igt ctl $! stop
  igt ctl $! dump -o busy.igt
  igt ctl list --format=json

Cost: each waits for the program's next flush. Starting CUDA's tracing takes
longer.
The figures are in docs/performance.md.

Exit status: 0 done; 2 bad usage, or it could not be done.)";

std::vector<Description> all_recordings() {
  std::vector<Description> found;
  for (const pid_t igt : control_servers()) {
    try {
      if (auto answer = send_order(igt, Order::kDescribe)) found.push_back(answer->state);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): one that is stopped hides no other
    }
  }
  return found;
}

pid_t igt_that_records(pid_t pid) {
  require_own_process(pid, kCtlHint);
  const std::vector<pid_t> servers = control_servers();
  pid_t ancestor = pid;
  for (int generation = 0; ancestor > 0 && generation < kGenerationLimit; ++generation) {
    if (std::binary_search(servers.begin(), servers.end(), ancestor)) return ancestor;
    ancestor = process_status(ancestor).value_or(ProcessStatus()).parent;
  }
  for (const Description& each : all_recordings()) {
    if (std::count(each.recorded.begin(), each.recorded.end(), pid) > 0) return each.igt;
  }
  throw Error("no igt of yours is recording it",
              fmt::format("{} For a program that igt did not start: igt attach {}", kCtlHint, pid));
}

Table table_of(std::vector<Description> recordings, std::string title) {
  using Row = const Description&;
  return make_table<Description>(
      "recordings", std::move(title),
      {{{"pid", "PID"}, [](Row row) { return row.program; }},
       {{"igt_pid", "igt's PID"}, [](Row row) { return row.igt; }},
       {{"user", "User", Style::kText}, [](Row row) { return row.user; }},
       {{"state", "State", Style::kText},
        [](Row row) { return row.is_paused ? "paused" : "recording"; }},
       {{"attached", ""}, [](Row row) { return row.is_attached; }},
       {{"keep_last", "Keeps", Style::kText}, [](Row row) { return unless_empty(row.keeps); }},
       {{"command", "Command", Style::kName}, [](Row row) { return row.command; }}},
      std::move(recordings));
}

Description carry_out(pid_t igt, Order order, int file = -1) {
  const auto answer = send_order(igt, order, file);
  if (!answer) throw Error("its igt has ended, or is another user's", kCtlHint);
  if (!answer->error.empty()) throw Error(answer->error, answer->fix);
  return answer->state;
}

Description dump_to(pid_t igt, OutputFile& target) {
  const std::string path = real_path(target.path());
  for (const std::string& open : glob_in(fmt::format("/proc/{}/fd", igt), "*")) {
    if (real_path(open) == path)
      throw Error("'" + target.path() + "' is being written by that igt", "Name another file.");
  }
  Description state;
  target.write_to([&](int file) { state = carry_out(igt, Order::kDump, file); });
  return state;
}

// Takes the name of a trace out of the outputs.
OutputFile take_dump_file(OutputOptions& output, pid_t pid) {
  const auto name = std::find_if(output.names.begin(), output.names.end(),
                                 [&](const std::string& each) { return !output.format_of(each); });
  if (name == output.names.end()) return OutputFile::numbered("dump", ".igt");
  OutputFile file(expand_output_name(*name, pid));
  output.names.erase(name);
  if (std::any_of(output.names.begin(), output.names.end(),
                  [&](const std::string& each) { return !output.format_of(each); }))
    throw Error("a dump goes to one file", "Name one .igt file, and copy it.");
  return file;
}

int give_order(pid_t pid, Order order, OutputOptions output) {
  const pid_t igt = igt_that_records(pid);
  std::optional<OutputFile> file;
  if (order == Order::kDump) file.emplace(take_dump_file(output, pid));
  Outputs outputs(output, Outputs::Mode::kAloneWithText, pid, {});
  const Description state = file ? dump_to(igt, *file) : carry_out(igt, order);
  Report report{"igt.ctl/1", {}, {}, {table_of({state}, "")}, {}};
  if (file) report.fields.emplace_back("file", file->path());
  for (const std::string& name : output.names)
    report.banner.push_back("This answer, and no trace, is in " + name);
  report.banner.insert(
      report.banner.begin(),
      file ? "Wrote " + file->path()
           : fmt::format("{} process {}", state.is_paused ? "Paused" : "Recording", state.program));
  return outputs.write(report) ? 0 : kBadInput;
}

}  // namespace

int run_ctl(const std::vector<std::string>& words) {
  OutputOptions output;
  CommandLine line({"ctl", "PID start|stop|dump, or list",
                    "Start, pause or dump a recording from outside.", kCtlFooter});
  add_output_options(line, output);
  const auto operands = line.parse(words, CommandLine::Operands::kAnywhere);
  if (!operands) return 0;
  if (*operands == std::vector<std::string>{"list"}) {
    Outputs outputs(output, Outputs::Mode::kAlone, getpid(), {});
    const auto recordings = all_recordings();
    Report report{"igt.ctl/1", {}, {}, {table_of(recordings, "Recordings")}, {}};
    if (recordings.empty()) report.banner.emplace_back("No igt of yours is recording");
    return outputs.write(report) ? 0 : kBadInput;
  }
  if (operands->size() != 2) throw Error("ctl takes a process and an order", kUsage);
  const pid_t pid = parse_pid(operands->front(), kUsage);
  const std::string& verb = operands->back();
  const Order order = std::array{Order::kStart, Order::kStop, Order::kDump}.at(
      parse_choice(verb, {"start", "stop", "dump"}));
  try {
    return give_order(pid, order, output);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot {} the recording of process {}: {}", verb, pid, error.what()),
                error.fix());
  }
}

}  // namespace igt
