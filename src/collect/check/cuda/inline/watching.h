// The host's side of watched blocks, in which races and unwritten shared memory are sought.
#pragma once

#include "collect/check/cuda/inline/rewritten_kernels.h"
#include "collect/check/pointer_bounds.h"

namespace igt::mem {

std::string_view watching_runtime();

// The order::Cells of one context.
class Watching {
 public:
  explicit Watching(Checker& checker) : checker_(checker) {}

  // `bounds` are those of the kernel's origins. False where there is no room.
  bool serve(ptx::CheckArguments& check, const ptx::Checks& code,
             const std::vector<PointerBounds>& bounds, const LaunchShape& shape,
             const DeviceLog& log);

  // For the program's sake. False where it had none.
  bool give_back_memory(const DeviceLog& log);

 private:
  bool make_table(const DeviceLog& log);
  void choose_blocks(ptx::CheckArguments& check, uint64_t written_cells, const LaunchShape& shape);

  Checker& checker_;
  std::mutex mutex_;
  uint64_t table_ = 0, memory_ = 0, cells_ = 0;
};

}  // namespace igt::mem
