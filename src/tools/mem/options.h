#pragma once

#include "analysis/mem/triage.h"
#include "format/collect_settings.h"
#include "record/program/injection.h"
#include "remote/remote.h"

namespace igt {

struct MemOptions {
  std::vector<std::string> command;
  OutputOptions output;
  RemoteOptions remote;
  MemSettings settings;
  LeakCheck leak_check = LeakCheck::kSummary;
  Suppressions suppressions;
  std::vector<std::string> suppression_files;
  std::string kernels;                  // a regular expression
  std::vector<std::string> allocators;  // each as kAllocatorsVariable has it
  std::string sanitizer;
  int error_status = 1;
  bool whole_stacks = false;
  bool core_dump = false;
  bool wait_for_all = false;
  OpenClHook opencl_hook = OpenClHook::kAuto;
};

// Nothing after printing the help.
std::optional<MemOptions> parse_mem_options(const std::vector<std::string>& words);

}  // namespace igt
