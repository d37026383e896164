#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace igt::nvprof {

struct Layout {
  bool csv = false;
  std::string time_unit;  // s, ms, us, ns, col or auto
};

// What nvprof's options say about the output.
struct Choices {
  Layout layout;
  bool gpu_summary = false, api_summary = false, gpu_trace = false, api_trace = false;
  bool per_device = false, per_process = false, demangles = true, migrations = true;
  std::string api_calls = "all";
  std::vector<std::string> metrics;
  std::set<uint32_t> devices;  // empty: all
};

}  // namespace igt::nvprof
