#pragma once

#include "collect/check/cuda/inline/rewritten_kernels.h"
#include "collect/check/pointer_bounds.h"

namespace igt::mem {

// For each pointer among a captured kernel's arguments, its bounds at that moment.
using CapturedBounds = std::vector<std::pair<uint64_t, PointerBounds>>;

// The arguments of a launch, and after them the one that its checks read.
class Arguments {
 public:
  // The last two are those of cuLaunchKernel. Nothing where they are not enough for the kernel.
  static std::optional<Arguments> copy(const Kernel& kernel, void** parameters, void** extra);

  void add_bounds(Checker& checker, const RewrittenKernel& kernel, const DeviceLog& log,
                  PoolRules rules, const CapturedBounds& captured = {});

  // They are good until it is changed or moved. A kernel with no checks reads no more than its own.
  void** pointers(ptx::CheckArguments check = {});

  std::vector<uint64_t> possible_pointers() const;

  std::vector<PointerBounds> found;
  bool has_unknown_bounds = false, has_interior = false;

 private:
  std::vector<size_t> offsets_;
  std::string own_;
  std::vector<ptx::Bounds> added_;
  std::string whole_added_;
  std::vector<void*> pointers_;
};

}  // namespace igt::mem
