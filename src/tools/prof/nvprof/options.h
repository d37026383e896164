#pragma once

#include <optional>
#include <string>
#include <vector>
#include "present/nvprof/choices.h"

namespace igt::nvprof {

struct Options : Choices {
  std::vector<std::string> prof_words;  // the same run, as igt prof takes it
  std::string import, export_to, log_file;
  bool overwrites = false, quiet = false, queries_metrics = false, prints_version = false;

  std::vector<std::string> notices;

  bool prints_any() const {
    return gpu_summary || api_summary || gpu_trace || api_trace || !metrics.empty();
  }
};

// Nothing after printing the help.
std::optional<Options> parse_options(const std::vector<std::string>& words);

}  // namespace igt::nvprof
