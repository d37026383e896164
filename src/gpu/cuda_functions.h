// What igt knows of CUDA's functions, for the tracer, the checker, the debugger and the importers.
// It goes by name, so it holds for those of later releases too, and for HIP, which copies them.
#pragma once

#include "gpu/apis.h"
#include "gpu/cuda_functions.h"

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
  kRetainPhysical,
  kReleasePhysical,
  kMapPhysical,
  kUnmapPhysical,
};

// What a call does to the program's objects. The handle is its first parameter, or is returned
// through that.
struct CudaEffect {
  enum Shape : uint8_t {
    kNothing,
    kSized,    // the second parameter is its size
    kPitched,  // the second returns its pitch, and the fourth is its height
    kGiven,    // the program chose the address, and the second is its size
    kHandle,
    kEnds,
    kEndsRange  // the second is its size
  };
  Shape shape = kNothing;
  const char* what = "";
  bool outlives_context = false;
  ObjectKind kind = ObjectKind::kAllocation;
};

struct CudaFunction {
  enum Flag : uint8_t {
    kWaits = 1,            // kernels may have ended by the time it returns
    kIgnoresStop = 2,      // it works even after a kernel has stopped the GPU
    kHoldsDriver = 4,      // other threads' calls may wait for it, for tens of milliseconds
    kRunsKernel = 8,       // a profiler owes a record of one kernel for it
    kRunsGraph = 16,       // or of a graph's nodes
    kNoOwnError = 32,      // an error that it returns is an earlier call's
    kNoStatus = 64,        // it returns something other than an error code
    kFindsFunctions = 128  // it is how nvcc's code and the runtime find the rest
  };
  Category category = Category::kOther;
  CudaRole role = CudaRole::kNone;
  uint8_t flags = 0;
  CudaEffect effect = {};

  bool has(int any_of_flags) const { return (flags & any_of_flags) != 0; }
  bool can_fail() const { return !has(kNoOwnError | kNoStatus); }
};

// The name may have a version, such as _v3020 or _ptsz. One that igt does not know does nothing.
const CudaFunction& cuda_function(std::string_view name);

// None unless it is the name of a function of CUDA or HIP.
Api cuda_like_api_of(std::string_view name);

// Without its version.
std::string_view plain_function_name(std::string_view name);

}  // namespace igt
