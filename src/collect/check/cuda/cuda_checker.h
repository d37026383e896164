#pragma once

#include "collect/check/cuda/free_races.h"
#include "collect/check/cuda/handles.h"
#include "collect/check/cuda/heap.h"
#include "collect/check/cuda/inline/inline_graphs.h"
#include "gpu/cuda_functions.h"

namespace igt::mem {

// The CUDA side of the checker. It never ends.
class CudaChecker final : public Backend {
 public:
  explicit CudaChecker(Checker& owner);

  // Called from cuInit. Only the first call counts.
  static void start();

  // Null in the child of a fork too, where CUDA cannot be used.
  static CudaChecker* if_started();

  // Reports what kernels have done by now. Returns the result that the program is to get.
  CUresult settle(CUresult result, const CudaFunction& function);

  // Before each call.
  void notice_context();

  // That context, or with null the process, may be about to end, and its last kernels count too.
  void before_end(CUcontext context, int64_t deadline_ns);

  void context_ended(CUcontext context, bool is_replaced = false);
  void flush(bool last) override;

  Checker& checker;
  Launches launches;
  Progress progress;
  Graphs graphs{checker};
  FreeRaces free_races{checker, progress};
  // These two are there where kernels are rewritten. The first is then `check`.
  InlineCheck* inline_check = nullptr;
  std::unique_ptr<InlineGraphs> inline_graphs;
  const std::unique_ptr<KernelCheck> check;
  Heap heap;
  Handles handles{checker};

 private:
  std::unique_ptr<KernelCheck> start_check();
  void gpu_stopped(CUresult error);

  std::atomic<CUresult> owed_ = CUDA_SUCCESS;
  std::atomic<bool> stopped_ = false;
};

}  // namespace igt::mem
