// One 'igt debug'.
#include <sys/resource.h>

#include "cli/installation.h"
#include "cli/options/program_options.h"
#include "cli/terminal/console.h"
#include "gpu/apis.h"
#include "record/program/injection.h"
#include "tools/prof/commands.h"
#include "tools/prof/debug/controller.h"
#include "tools/prof/debug/options.h"
#include "tools/prof/preflight.h"
#include "tools/prof/run_facts.h"
#include "tools/prof/session.h"

namespace igt::debug {
namespace {

constexpr int kPromptWaitMs = 20;
constexpr int kRunningWaitMs = 1;

volatile sig_atomic_t ctrl_c = 0;

void set_interrupt_action(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

// The terminal signals the program too, so that starts with SIGINT ignored. It is blocked as well,
// since libraries such as LLVM set handlers of their own.
Program fork_program(const igt::Command& command, Signals& signals, bool takes_ctrl_c) {
  if (!takes_ctrl_c) return {command, signals};
  set_interrupt_action(SIG_IGN);
  signals.block_in_children(SIGINT);
  Program program(command, signals);
  set_interrupt_action([](int) { ctrl_c = 1; });
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
  return program;
}

// Each stopped thread takes one. The program has its own limit by now.
void allow_many_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::vector<std::string> warnings_of(const Controller& controller, const Catalog& catalog) {
  std::vector<std::string> warnings = controller.warnings();
  if (catalog.processes().empty())
    warnings = {"The program made no " + api_titles() + " call that igt saw"};
  for (const Note& note : catalog.notes()) warnings.push_back(note.text);
  return warnings;
}

int debug_program(const Options& options) {
  const ProfOptions& prof = options.prof;
  Input input(options.commands, options.scripts, options.prompts);
  Injection injection(library_folder(), {kCollectorName, kShimName}, prof.opencl_hook);
  Signals signals;
  Recording recording;
  Recorder recorder(recording, signals, prof.recorder, [](const std::string&) -> std::string {
    throw Error("igt debug keeps no summary for igt_prof_export", "Use igt prof.");
  });
  StopServer server;
  state_counter_facts(prof, recording);
  auto variables = counter_variables(prof);
  variables.emplace(kDebugVariable, server.session());
  const igt::Command command = command_for(prof.command, examples_folder(),
                                           injection.environment(recorder.session(), variables),
                                           prof.output.takes_standard_output());
  recorder.prepare();
  Program program = fork_program(command, signals, options.prompts);
  allow_many_descriptors();
  std::vector<std::string> inputs = options.scripts;
  inputs.push_back(command.path);
  Transcript transcript(prof.output, program.pid(), inputs);
  Controller controller(server, recording, recorder, input, transcript, program.pid());
  const auto advance = [&](int patience_ms) {
    if (std::exchange(ctrl_c, 0) != 0) controller.on_ctrl_c();
    // A program that handles the signal may need its stopped threads in order to end.
    if (signals.interrupted()) controller.let_run_on();
    controller.advance(patience_ms);
  };

  if (options.prompts && !prof.output.quiet)
    print_notice("Set breakpoints, then 'run'. 'help' lists the commands");
  while (!controller.wants_start() && !controller.has_quit()) {
    signals.relay_to(0);
    advance(kPromptWaitMs);
  }
  if (!controller.wants_start()) {
    if (signals.interrupted()) throw Error("a signal came before the program was started");
    return transcript.finish(prof.command, {}, false, {}) ? 0 : kIgtFailed;
  }

  const int64_t start_ns = now_ns();
  program.start();
  transcript.begin_files();
  recorder.on_step = [&] { advance(kRunningWaitMs); };
  const int status = recorder.record(program, 1, start_ns);
  if (recorder.left_survivors()) injection.keep_libraries();
  controller.on_program_end(status);
  const bool written =
      transcript.finish(prof.command, status, !recording.catalog().processes().empty(),
                        warnings_of(controller, recording.catalog()));
  signals.follow_ctrl_c(status);
  return written && recording.counted(LossStat::kCollectorUnavailable) == 0 ? status : kIgtFailed;
}

}  // namespace
}  // namespace igt::debug

int igt::run_debug(const std::vector<std::string>& words) {
  auto options = debug::parse_options(words);
  if (!options) return 0;
  check_cuda_support(options->prof);
  check_opencl_support(options->prof);
  return debug::debug_program(*options);
}
