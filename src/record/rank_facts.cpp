#include "record/rank_facts.h"

#include <fmt/core.h>
#include <sys/timex.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/strings.h"
#include "format/rank.h"

namespace igt {

void state_rank(Recording& recording) {
  const auto rank = own_rank();
  if (!rank) return;
  recording.state(fact::kRank, rank->number);
  recording.state(fact::kRanks, rank->count);
  std::string job;
  for (const char* name : {"TORCHELASTIC_RUN_ID", "PMIX_NAMESPACE", "SLURM_JOB_ID"})
    job += environment_value(name);
  if (!job.empty())
    recording.state(fact::kJobId, fmt::format("{:x}", std::hash<std::string>()(job)));
  // Containers on one host have their own names, and share its clock unless that is shifted.
  if (const auto boot = read_file("/proc/sys/kernel/random/boot_id")) {
    const std::string clock = *boot + read_file("/proc/self/timens_offsets").value_or("");
    recording.state(fact::kClockId, fmt::format("{:x}", std::hash<std::string>()(clock)));
  }
  timex state{};
  const int result = adjtimex(&state);
  if (result >= 0 && result != TIME_ERROR)
    recording.state(fact::kClockErrorNs, state.maxerror * kMicrosecond);
}

}  // namespace igt
