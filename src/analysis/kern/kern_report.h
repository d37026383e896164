#pragma once

#include "analysis/kern/comparison.h"
#include "analysis/table.h"
#include "gpu/kernels/binary.h"

namespace igt {

struct KernRun {
  std::vector<std::string> binaries, baselines;
  std::string version;
  size_t top = 0;
  std::vector<BinaryFault> faults;
  bool complete = true;
  std::string kernel_filter{};
};

// igt.kern/1. It points into the review and the comparison.
Report make_kern_report(const Review& review, const std::optional<Comparison>& comparison,
                        const KernRun& run);

}  // namespace igt
