#pragma once

#include "analysis/live/slow_watch.h"
#include "cli/options/gate_options.h"
#include "cli/options/rules_file.h"
#include "cli/options/sensor_options.h"
#include "cli/outputs/outputs.h"
#include "record/flight_recorder.h"
#include "record/program/injection.h"
#include "record/recorder.h"
#include "remote/remote.h"
#include "tools/prof/counter_options.h"

namespace igt {

struct ProfOptions {
  std::vector<std::string> command;
  OutputOptions output;
  ReportOptions report;
  RecorderOptions recorder;
  CounterChoices counters;
  std::vector<std::string> trace;  // the words of --trace
  bool power = false;
  SensorOptions sensors;
  int repeat = 1;
  bool no_save = false;
  OpenClHook opencl_hook = OpenClHook::kAuto;
  std::string cupti;
  std::shared_ptr<UserRules> rules = std::make_shared<UserRules>();
  std::vector<std::string> baseline;
  GateOptions gate;
  bool samples_host = false, live = false;
  std::optional<int64_t> sample_rate;
  std::optional<Keep> keep;
  std::string keep_text;
  std::vector<SlowLimit> slow_limits;
  std::optional<int64_t> timeout_ns;
  RemoteOptions remote;

  // For a command that prints another layout than the summary.
  std::function<void(pid_t)> before_start;
  std::function<void(Trace&, bool keeps_earlier_files)> print_instead;
};

// Nothing after printing the help.
std::optional<ProfOptions> parse_prof_options(const std::vector<std::string>& words);

// Those of igt prof that hold for igt attach too.
void add_attach_options(CommandLine& line, ProfOptions& options);

// Stacks, samples, the live table, pauses and the flight recorder. The second throws at a clash.
void add_running_options(CommandLine& line, ProfOptions& options);
void resolve_running_options(const CommandLine& line, ProfOptions& options);

}  // namespace igt
