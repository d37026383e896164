#pragma once

#include "analysis/timeline/timeline_index.h"

namespace igt {

// The launches of one kernel.
struct LaunchSeries {
  std::vector<LodNode> trend;      // by time
  std::vector<int64_t> histogram;  // in equal steps of the logarithm, from shortest to longest
  KernelFacts facts;
  int64_t shortest_ns = INT64_MAX, longest_ns = 0;
};

// Of each of those kernels that has a timed launch, by its name.
std::map<std::string, LaunchSeries> launch_series(const TimelineIndex& index,
                                                  const Catalog& catalog,
                                                  const std::set<std::string>& kernels);

// The occupancy that its slowest launch would have with each size of block. Empty where the trace
// lacks the device's limits or the kernel's needs.
Value occupancy_curve(const KernelFacts& kernel);

}  // namespace igt
