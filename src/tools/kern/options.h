#pragma once

#include <set>

#include "analysis/kern/measures.h"
#include "cli/outputs/outputs.h"

namespace igt {

struct KernOptions {
  std::vector<std::string> binaries, baselines;
  std::vector<std::string> launch_files;
  KernQuery query;  // without the launches of those files
  OutputOptions output;
  const Measure* sort = nullptr;  // by name
  size_t top = 0;
  std::set<std::string> gates{"registers", "spills", "occupancy"};
  bool disassemble = false;
  std::string nvdisasm;
  std::vector<std::string> warnings;
};

// Nothing after printing the help.
std::optional<KernOptions> parse_kern_options(const std::vector<std::string>& words);

}  // namespace igt
