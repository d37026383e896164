#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace igt::nvprof {

struct Layout {
  bool csv = false;
  std::string time_unit;  // s, ms, us, ns, col or auto
};

struct Options {
  std::vector<std::string> prof_words;  // the same run, as igt prof takes it
  std::string import, export_to, log_file;
  bool overwrites = false, quiet = false, queries_metrics = false, prints_version = false;

  Layout layout;
  bool gpu_summary = false, api_summary = false, gpu_trace = false, api_trace = false;
  bool per_device = false, per_process = false, demangles = true, migrations = true;
  std::string api_calls = "all";
  std::vector<std::string> metrics;
  std::set<uint32_t> devices;  // empty: all
  std::vector<std::string> notices;

  bool prints_any() const {
    return gpu_summary || api_summary || gpu_trace || api_trace || !metrics.empty();
  }
};

// Nothing after printing the help.
std::optional<Options> parse_options(const std::vector<std::string>& words);

}  // namespace igt::nvprof
