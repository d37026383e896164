#include "analysis/mem/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/exit_signal.h"
#include "base/strings.h"
#include "base/units.h"
#include "format/catalog.h"
#include "format/losses.h"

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

void add_losses(const MemCheck& check, std::vector<std::string>& doubts) {
  std::map<std::string, Tally> rest = check.summary.tallies;
  for (size_t i = 0; i < kLossStatCount; ++i) {
    const auto tally = rest.extract(std::string(kLossStats[i].name));
    if (!tally || !kLossStats[i].is_loss || tally.mapped().count == 0) continue;
    const auto loss = static_cast<LossStat>(i);
    doubts.push_back(loss == LossStat::kUnfinishedProcesses && check.findings.processes == 1
                         ? "The process did not end normally, so its last moments may be missing"
                         : fmt::format("{} ({})",
                                       loss == LossStat::kRingFull
                                           ? "Findings may be missing: igt could not keep up"
                                           : kLossStats[i].meaning,
                                       tally.mapped().count));
  }
  if (has_losses(rest)) doubts.emplace_back("The trace is damaged, so findings may be missing");
}

std::vector<std::string> doubts_of(const MemCheck& check) {
  const MemFindings& findings = check.findings;
  std::vector<std::string> doubts;
  if (!check.exit_status) {
    doubts.emplace_back("The trace does not say how the program ended");
  } else if (const auto signal = signal_in_status(*check.exit_status)) {
    doubts.push_back(fmt::format("The program died: {}", strsignal(*signal)));
  }
  add_losses(check, doubts);
  if (findings.launches_unchecked > 0)
    doubts.push_back(count_of(findings.launches_unchecked, "launch", "launches") +
                     " could not be checked");
  doubts.insert(doubts.end(), findings.doubts.begin(), findings.doubts.end());
  if (has_opaque_pool(findings)) {
    doubts.emplace_back(
        "Overruns inside the pool of XLA or TensorFlow go unseen. Set "
        "XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async, or TF_GPU_ALLOCATOR=cuda_malloc_async");
  }
  const auto is_inline = [](const auto& each) { return each.first.method == CheckMethod::kInline; };
  if (const std::string more = check.summary.facts[fact::kMoreChecks];
      !more.empty() && findings.launches_checked > 0 &&
      std::none_of(findings.kernels.begin(), findings.kernels.end(), is_inline)) {
    doubts.push_back("--check " + more + " needs CUDA kernels that have PTX, and none ran");
  }
  if (findings.unmatched_files > 0) {
    doubts.emplace_back("--kernel matched no kernel that ran, so none was checked");
  } else if (doubts.empty() && findings.idle_files > 0) {
    doubts.emplace_back(
        "The program allocated no device memory and launched no kernel, so nothing was checked. "
        "'igt doctor' says which devices there are");
  }
  return doubts;
}

const MemFindings& findings_in(const Summary& summary) {
  const auto* findings = summary.results.find<MemFindings>();
  if (findings == nullptr || findings->files != summary.files)
    throw Error("traces of igt mem cannot be added to profiles", "Report each kind on its own.");
  if (!findings->is_judged_alike) {
    throw Error("these traces of igt mem differ in --leak-check or in their suppressions",
                "Report each on its own.");
  }
  return *findings;
}

LeakCheck leak_check_of(const Summary& summary) {
  const auto* word =
      std::find(kLeakChecks.begin(), kLeakChecks.end(), summary.facts[fact::kLeakCheckOption]);
  return word != kLeakChecks.end() ? static_cast<LeakCheck>(word - kLeakChecks.begin())
                                   : LeakCheck::kSummary;
}

}  // namespace

MemCheck::MemCheck(const Summary& whole)
    : summary(whole),
      findings(findings_in(whole)),
      leak_check(leak_check_of(whole)),
      exit_status(whole.exit_status()),
      triaged(triage(findings, leak_check)),
      verdict{MemVerdict::kClean, doubts_of(*this)} {
  const bool leaks_fail = leak_check == LeakCheck::kFull;
  if (leaks_fail && !findings.leaks_known && verdict.doubts.empty())
    verdict.doubts.emplace_back(
        "A process was killed before it could free its memory, so its leaks are not known");
  if (!verdict.doubts.empty()) verdict.kind = MemVerdict::kNone;
  if (!triaged.errors.empty() || (leaks_fail && !triaged.leaks.empty()))
    verdict.kind = MemVerdict::kErrors;
}

}  // namespace igt
