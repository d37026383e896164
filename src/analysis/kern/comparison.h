#pragma once

#include <set>

#include "analysis/kern/measures.h"

namespace igt {

struct Change {
  enum class Kind : uint8_t { kWorse, kBetter, kAdded, kRemoved };

  std::shared_ptr<const KernelName> kernel;
  std::string arch;
  Kind kind;
  const Measure* measure = nullptr;  // null for a kernel that was added or removed
  double before = 0, after = 0;
};

struct Comparison {
  size_t compared = 0;
  std::vector<Change> changes;  // the worse first
  std::vector<Problem> regressions;
};

// Pairs kernels by name and architecture. Where several share both, as Triton's variants do, their
// values are compared in order, or only the worst if their number changed. A measure among `gates`
// that got worse is a regression.
Comparison compare_builds(const std::vector<KernelRow>& before, const std::vector<KernelRow>& after,
                          const std::set<std::string>& gates);

}  // namespace igt
