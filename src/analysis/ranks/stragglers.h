#pragma once

#include "analysis/ranks/rank_stats.h"

namespace igt {

struct Straggler {
  enum Cause : uint8_t { kKernels, kOutsideCollectives };

  uint32_t rank;
  Cause cause;
  int64_t own_ns, usual_ns;  // the second is the median of the other ranks
};

// Why the ranks cannot be compared. Empty where they can.
std::string why_no_verdict(const JobStats& job);

// The whole ranks that take clearly longer than the others, slowest first.
std::vector<Straggler> find_stragglers(const JobStats& job);

}  // namespace igt
