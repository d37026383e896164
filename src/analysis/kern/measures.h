// What kernels are sorted and compared by.
#pragma once

#include "analysis/kern/review.h"

namespace igt {

struct Measure {
  const char* name;
  std::optional<double> (*of)(const KernelRow&);
  bool more_is_worse;
  const char* fix;  // for one that got worse

  std::string text(double value) const;
};

const std::vector<Measure>& measures();
std::vector<std::string> measure_names();

// The worst first, and last those for which it is not known.
void sort_kernels(std::vector<KernelRow>& rows, const Measure& measure);

}  // namespace igt
