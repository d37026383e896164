// The options that igt power and igt prof --power have in common.
#pragma once

#include "cli/options/command_line.h"
#include "gpu/sensors/search.h"

namespace igt {

struct SensorOptions {
  std::string sysfs = kSysfs;
  std::vector<std::string> devices;
};

// --sysfs, and the option of that name which chooses cards.
void add_sensor_options(CommandLine& line, SensorOptions& options, const std::string& device_option,
                        const std::string& device_help);

}  // namespace igt
