// What a reader must know before trusting a summary.
#include <fmt/core.h>
#include <fnmatch.h>

#include "analysis/ranks/rank_report.h"
#include "analysis/summary/summary_tables.h"
#include "base/strings.h"
#include "format/losses.h"
#include "gpu/apis.h"

namespace igt {
namespace {

// No API comes near these. They bound the time that a file can have spent on matching its patterns.
constexpr size_t kMostFunctions = 4096;
constexpr size_t kLongestFunctionName = 128;

std::string why_nothing_was_recorded(const Summary& summary) {
  if (summary.facts[fact::kMemoryCheck])
    return "A trace of igt mem has allocations and findings, and no kernel times";
  if (!summary.facts[fact::kNarrowed].empty())
    return "There is no GPU activity in the part that was chosen";
  if (!summary.facts[fact::kSource].empty()) return "The file holds no GPU activity";
  if (summary.facts[fact::kAttachedPid])
    return "The process launched no GPU work while igt was attached";
  if (summary.facts[fact::kPartialDump])
    return "No GPU activity was recorded in the time that --keep-last kept";
  if (summary.processes.empty()) {
    return std::string(
               "No GPU activity was recorded: the program never used " + api_titles() +
               ". The usual "
               "causes: it found no GPU and fell back to the CPU ('igt doctor' shows the devices), "
               "it failed before its first call, or the work runs elsewhere, as in a container or "
               "a server that was already running") +
           (!summary.facts[fact::kUnderSudo]
                ? ""
                : ". Under sudo, the likely cause is a lost Python environment: give the "
                  "interpreter's full path");
  }
  const std::string start = "No GPU activity was recorded";
  if (summary.pauses > 0) return start + " outside the pauses. 'igt ctl PID start' ends a pause";
  if (summary.facts[fact::kInjectOption]) {
    return start +
           ". With --inject, only what is launched inside igt_prof_begin and "
           "igt_prof_end, or cudaProfilerStart and cudaProfilerStop, is collected";
  }
  if (summary.facts[fact::kDelayNs] || summary.facts[fact::kDurationNs]) {
    return start + " in the window that --delay and --duration give";
  }
  if (!summary.facts[fact::kTraceOption].empty()) return start + " of the kinds that --trace chose";
  return start +
         ": the program launched no work. It may have found no device that suits it "
         "('igt doctor' shows the devices)";
}

void warn_of_unused_patterns(const Summary& summary, std::vector<std::string>& warnings) {
  if (summary.calls.size() > kMostFunctions) return;
  for (const auto& pattern :
       split(join(summary.facts[fact::kTraceOption], ",").substr(0, 4096), ',')) {
    const auto matches = [&](const auto& call) {
      return call.first.size() <= kLongestFunctionName &&
             fnmatch(pattern.c_str(), call.first.c_str(), 0) == 0;
    };
    if (pattern != "api" && pattern != "gpu" &&
        std::none_of(summary.calls.begin(), summary.calls.end(), matches)) {
      warnings.push_back(fmt::format(
          "--trace {} matched no call. --trace api lists all that the program makes", pattern));
    }
  }
}

}  // namespace

std::vector<std::string> warnings_of(const Summary& summary) {
  std::vector<std::string> warnings = summary.notes;
  const auto count_of = [&](LossStat loss) {
    const auto tally =
        summary.tallies.find(std::string(kLossStats[static_cast<size_t>(loss)].name));
    return tally != summary.tallies.end() ? tally->second.count : 0;
  };
  const bool dropped = count_of(LossStat::kRingFull) > 0 || count_of(LossStat::kDriverDropped) > 0;
  for (size_t i = 0; i < kLossStatCount; ++i) {
    const auto loss = static_cast<LossStat>(i);
    if (count_of(loss) == 0) continue;
    std::string_view meaning = kLossStats[i].meaning;
    if (loss == LossStat::kMissingWork && (dropped || summary.failure))
      meaning = "Some launches have no record of their work";
    if (loss == LossStat::kUntimedWork && summary.failure)
      meaning = "Work that never finished is counted, and has no time";
    warnings.push_back(fmt::format("{} ({}: {})", meaning, kLossStats[i].name, count_of(loss)));
  }
  for (std::string& each : rank_warnings(summary)) warnings.push_back(std::move(each));
  // With data lost, what is absent says nothing about the program.
  if (!summary.complete()) return warnings;
  // --kernel can empty the list of work, and not the devices' times.
  const bool any_work = !summary.work.empty() || !summary.failed_launches.empty() ||
                        std::any_of(summary.devices.begin(), summary.devices.end(),
                                    [](const auto& device) { return device.second.has_work; });
  const bool only_calls_wanted =
      !summary.facts[fact::kTraceOption].empty() && !summary.calls.empty();
  if (!any_work && !only_calls_wanted) warnings.push_back(why_nothing_was_recorded(summary));
  warn_of_unused_patterns(summary, warnings);
  return warnings;
}

}  // namespace igt
