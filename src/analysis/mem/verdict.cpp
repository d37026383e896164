#include "analysis/mem/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/exit_signal.h"
#include "base/strings.h"
#include "base/units.h"

namespace igt {
namespace {

// XLA and TensorFlow cut their buffers from these, and igt cannot see where.
bool has_opaque_pool(const MemFindings& findings) {
  for (const Snapshot& peak : findings.peaks) {
    for (const Holding& holding : peak.holders) {
      for (const SourceFrame& frame : holding.stack.frames) {
        if (!holding.is_pool && contains(frame.function, "BFCAllocator::")) return true;
      }
    }
  }
  return false;
}

std::string meaning_of(Counter loss, int64_t amount, const MemFindings& findings) {
  if (loss == Counter::kUnfinishedProcesses && findings.processes == 1)
    return "The process did not end normally, so its last moments may be missing";
  return fmt::format("{} ({})",
                     loss == Counter::kRingFull ? "Findings may be missing: igt could not keep up"
                                                : kCounters[static_cast<size_t>(loss)].meaning,
                     amount);
}

std::vector<std::string> doubts_of(const MemFindings& findings, int exit_status) {
  std::vector<std::string> doubts;
  if (const auto signal = signal_in_status(exit_status))
    doubts.push_back(fmt::format("The program died: {}", strsignal(*signal)));
  for (const auto& [loss, amount] : findings.losses) {
    if (kCounters[static_cast<size_t>(loss)].is_loss)
      doubts.push_back(meaning_of(loss, amount, findings));
  }
  if (findings.launches_unchecked > 0)
    doubts.push_back(count_of(findings.launches_unchecked, "launch", "launches") +
                     " could not be checked");
  doubts.insert(doubts.end(), findings.doubts.begin(), findings.doubts.end());
  if (has_opaque_pool(findings)) {
    doubts.emplace_back(
        "Overruns inside the pool of XLA or TensorFlow go unseen. Set "
        "XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async, or TF_GPU_ALLOCATOR=cuda_malloc_async");
  }
  if (findings.launches_checked > 0) return doubts;
  if (findings.has_kernel_filter) {
    doubts.emplace_back("--kernel matched no kernel that ran, so none was checked");
  } else if (doubts.empty() && findings.allocations == 0 && findings.failures.empty() &&
             findings.errors.empty()) {
    doubts.emplace_back(
        "The program allocated no device memory and launched no kernel, so nothing was checked. "
        "'igt doctor' says which devices there are");
  }
  return doubts;
}

}  // namespace

MemVerdict verdict_on(const MemFindings& findings, const Triaged& triaged, LeakCheck leak_check,
                      int exit_status) {
  MemVerdict verdict{MemVerdict::kClean, doubts_of(findings, exit_status)};
  const bool leaks_fail = leak_check == LeakCheck::kFull;
  if (leaks_fail && !findings.leaks_known && verdict.doubts.empty())
    verdict.doubts.emplace_back(
        "A process was killed before it could free its memory, so its leaks are not known");
  if (!verdict.doubts.empty()) verdict.kind = MemVerdict::kNone;
  if (!triaged.errors.empty() || (leaks_fail && !triaged.leaks.empty()))
    verdict.kind = MemVerdict::kErrors;
  return verdict;
}

}  // namespace igt
