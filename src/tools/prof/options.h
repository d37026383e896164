#pragma once

#include "record/injection.h"
#include "record/recorder.h"
#include "tools/common/gate_options.h"
#include "tools/common/outputs.h"
#include "tools/common/rules_file.h"
#include "tools/common/sensor_options.h"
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
};

// Nothing after printing the help.
std::optional<ProfOptions> parse_prof_options(const std::vector<std::string>& words);

}  // namespace igt
