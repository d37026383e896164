#pragma once

#include "base/clock.h"
#include "cli/options/sensor_options.h"
#include "remote/remote.h"
#include "tools/power/exporter.h"

namespace igt {

struct PowerOptions {
  std::vector<std::string> command;  // may be empty
  OutputOptions output;
  RemoteOptions remote;
  SensorOptions sensors;
  int64_t interval_ns = 200 * kMillisecond;
  std::optional<int64_t> duration_ns;
  std::optional<ListenAddress> prometheus;
  bool no_live = false;
};

// Nothing after printing the help.
std::optional<PowerOptions> parse_power_options(const std::vector<std::string>& words);

}  // namespace igt
