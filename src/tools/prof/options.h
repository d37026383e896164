#pragma once

#include "record/injection.h"
#include "record/recorder.h"
#include "tools/common/outputs.h"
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
};

// Nothing after printing the help.
std::optional<ProfOptions> parse_prof_options(const std::vector<std::string>& words);

}  // namespace igt
