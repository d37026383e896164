#include "tools/prof/launching.h"

#include <fmt/core.h>

#include "cli/installation.h"
#include "cli/terminal/console.h"
#include "format/collect_settings.h"
#include "record/program/injection.h"
#include "tools/prof/metric_names.h"
#include "tools/prof/preflight.h"
#include "tools/prof/run_facts.h"
#include "tools/prof/session.h"

namespace igt {
namespace {

class Launcher {
 public:
  explicit Launcher(const ProfOptions& options)
      : options_(options),
        injection_(library_folder(), {kCollectorName, kShimName}, options.opencl_hook),
        session_(options, options.command),
        command_(
            command_for(options.command, examples_folder(),
                        injection_.environment(recorder_.session(), counter_variables(options)),
                        options.output.takes_standard_output())) {}

  int run();

 private:
  int run_once(uint16_t run);
  int run_again(uint16_t run);
  int run_repeats(int status);
  int run_other_passes(int status);

  const ProfOptions& options_;
  Injection injection_;
  Session session_;
  Recorder& recorder_ = session_.recorder();
  Recording& recording_ = session_.recording();
  Command command_;
  const off_t input_start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
  bool has_started_ = false;
};

int Launcher::run_once(uint16_t run) {
  recorder_.prepare();
  Program program(command_, session_.signals());
  const bool first = !std::exchange(has_started_, true);
  if (first && options_.before_start) options_.before_start(program.pid());
  if (first) session_.open_outputs(program.pid(), command_.path);
  const int64_t start_ns = now_ns();
  program.start();
  if (first)
    session_.start_saving();  // only now: a program that cannot start leaves old files alone
  if (first && options_.recorder.starts_paused && !options_.output.quiet)
    print_notice(fmt::format("Paused. To record: igt ctl {} start", program.pid()));
  session_.begin_run(start_ns);
  const int status = recorder_.record(program, run, start_ns);
  session_.end_run();
  return status;
}

int Launcher::run_again(uint16_t run) {
  if (input_start_ >= 0) lseek(STDIN_FILENO, input_start_, SEEK_SET);  // the same input again
  try {
    return run_once(run);
  } catch (const LaunchError& error) {
    print_error(error);
    return error.status();
  }
}

int Launcher::run_repeats(int status) {
  int runs = 1;
  for (; runs < options_.repeat && status == 0 && !session_.signals().interrupted(); ++runs) {
    recorder_.finish_counters();
    status = run_again(static_cast<uint16_t>(runs + 1));
  }
  if (runs < options_.repeat) {
    recording_.note(fmt::format("Stopped after run {} of {}, which {}", runs, options_.repeat,
                                session_.signals().interrupted() ? "was interrupted" : "failed"));
  }
  return status;
}

// The first run gave the timeline, and told how many passes there are.
int Launcher::run_other_passes(int status) {
  const uint32_t passes = recorder_.counters().passes();
  uint32_t pass = 1;
  recording_.mute(true);
  for (; pass < passes && status == 0 && !session_.signals().interrupted(); ++pass) {
    recorder_.set_pass(pass);
    session_.pass_text = fmt::format(", run {} of {}", pass + 1, passes);
    status = run_again(1);
  }
  recording_.mute(false);
  if (passes > 1 && (pass < passes || status != 0)) {
    recording_.note(fmt::format("Application replay stopped at run {} of {}, which {}", pass,
                                passes,
                                session_.signals().interrupted() ? "was interrupted" : "failed"));
  }
  return status;
}

int Launcher::run() {
  const CounterSettings& counters = options_.recorder.collect.counters;
  const bool replays = counters.mode == Mode::kInject && counters.replay == Replay::kApplication;
  const int status = replays ? run_other_passes(run_once(1)) : run_repeats(run_once(1));
  if (recorder_.left_survivors()) injection_.keep_libraries();
  const int verdict = session_.finish(status);
  session_.signals().follow_ctrl_c(status);
  return status != 0 && verdict != kIgtFailed ? status : verdict;
}

}  // namespace

int launch_and_record(ProfOptions& options) {
  check_cuda_support(options);
  check_opencl_support(options);
  check_raw_metrics(options);
  return Launcher(options).run();
}

}  // namespace igt
