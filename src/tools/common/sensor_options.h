// The options that igt power and igt prof --power have in common.
#pragma once

#include "gpu/sensors/search.h"
#include "tools/common/command_line.h"

namespace igt {

struct SensorOptions {
  std::string sysfs = kSysfs;
  std::vector<std::string> devices;
};

// --sysfs, and the option of that name which chooses cards.
void add_sensor_options(CommandLine& line, SensorOptions& options, const std::string& device_option,
                        const std::string& device_help);

}  // namespace igt
