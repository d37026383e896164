#pragma once

#include "analysis/mem/verdict.h"
#include "analysis/table.h"

namespace igt {

struct MemRun {
  std::vector<std::string> command;
  std::string version;
  int exit_status = 0;
  LeakCheck leak_check = LeakCheck::kSummary;
  MemVerdict verdict;
  std::string kernel_filter;
};

// igt.mem/1.
Report make_mem_report(const MemFindings& findings, const Triaged& triaged, const MemRun& run);

// Its tables for people. `unchecked` is as the report lists it.
std::vector<Table> mem_text(const MemFindings& findings, const Triaged& triaged, const MemRun& run,
                            const std::vector<std::string>& unchecked);

}  // namespace igt
