// What igt knows of CUDA's functions, by name, so that it holds for those of later releases too.
#pragma once

#include <string>
#include <string_view>

#include "format/rows.h"

namespace igt {

// What to do at a call, beyond timing it.
enum class CudaRole : uint8_t {
  kNone,
  kLaunchKernel,        // its parameters start with the kernel, the grid and the block
  kLaunchKernelConfig,  // its parameters start with a launch configuration
  kLaunchGraph,
  kTransfer,
  kWaitForStream,
  // From here on they change state that igt follows, whether or not the call is recorded.
  kAllocateManaged,
  kBeginCapture,
  kEndCapture,
  kInstantiateGraph,
  kCreateStream,
  kShareMemory,  // with the host, another device or another process
  kAllocate,     // its parameters start as those of cuMemAlloc
  kFree,
  kFreeOnStream,
  kResetDevice,
  kDestroyContext,
  kStartProfiler,
  kStopProfiler,
  kCreatePhysical,
  kReleasePhysical,
  kMapPhysical,
  kUnmapPhysical,
};

struct CudaFunction {
  std::string name;  // as programs write it
  Category category = Category::kOther;
  CudaRole role = CudaRole::kNone;
  bool per_thread_stream = false;
  bool holds_driver = false;  // other threads' calls may wait for it, for tens of milliseconds
};

// From CUPTI's name for it, such as cudaMemcpyAsync_ptsz_v7000.
CudaFunction classify_cuda_function(std::string_view callback_name);

std::string cuda_error_name(bool from_runtime, int code);

// It returns something other than an error of its own.
bool reports_no_error_of_its_own(const std::string& function);

// From a callback's symbolName. Empty where that is no symbol.
std::string checked_symbol(const char* symbol);

}  // namespace igt
