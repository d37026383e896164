// Puts the clocks of a job's files on one axis.
#pragma once

#include "analysis/ranks/rank_stats.h"

namespace igt {

// A time `t` from the start of a file is at `t + offset_ns + drift * t` from the start of the job.
struct Placement {
  int64_t offset_ns = 0;
  double drift = 0;
};

struct AlignedClocks : ClockAlignment {
  std::vector<Placement> files;
};

// Each clock is set against the first. The result has the worst method and error among them.
AlignedClocks align(const std::vector<FileClock>& clocks);

}  // namespace igt
