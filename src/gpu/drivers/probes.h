// Questions to the vendors' libraries. Each may crash or hang with a broken driver, so it answers
// in text, from a child process: one line a finding, a key and then tab-separated values.
#pragma once

#include <string>

namespace igt {

std::string probe_cuda(const std::string& cupti);
std::string probe_counters(const std::string& cupti);
std::string probe_nvml();
std::string probe_sensors();
std::string probe_opencl();

}  // namespace igt
