#pragma once

#include <functional>
#include <unordered_map>

#include "analysis/stacks/stack_tree.h"

namespace igt {

// Adds up work and samples by the ids of their stacks.
class StackTotals {
 public:
  explicit StackTotals(const Catalog& catalog) : catalog_(catalog) {}

  void add(const Work& work) { add_at(work.stack, work.name, {1, work.duration_ns, 0, 0}); }
  void add(const HostSample& sample);

  // The sleep of threads that run only libraries is left out: it would dwarf the rest.
  void add_to(StackNode& root, const std::function<std::string(uint32_t)>& name_of) const;

 private:
  void add_at(FrameId stack, uint32_t work, const StackTimes& times);

  const Catalog& catalog_;
  std::unordered_map<uint64_t, StackTimes> times_;  // by stack, and the work's name or 0
};

}  // namespace igt
