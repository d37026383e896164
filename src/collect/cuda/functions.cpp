#include "collect/cuda/functions.h"

#include <fnmatch.h>

#include "base/strings.h"

namespace igt {
namespace {

struct Rule {
  const char* patterns;  // for the name after "cuda" or "cu"
  Category category;
  CudaRole role;
};

// The first match counts.
constexpr Rule kRules[] = {
    {"LaunchKernel LaunchCooperativeKernel", Category::kLaunch, CudaRole::kLaunchKernel},
    {"LaunchKernelEx LaunchKernelExC", Category::kLaunch, CudaRole::kLaunchKernelConfig},
    {"GraphLaunch Launch*", Category::kLaunch, CudaRole::kLaunchGraph},
    {"Memcpy* Memset* Mem*Prefetch*", Category::kCopy, CudaRole::kTransfer},
    {"MallocManaged MemAllocManaged", Category::kAllocate, CudaRole::kAllocateManaged},
    {"MemCreate", Category::kAllocate, CudaRole::kCreatePhysical},
    {"MemRelease", Category::kAllocate, CudaRole::kReleasePhysical},
    {"MemMap", Category::kAllocate, CudaRole::kMapPhysical},
    {"MemUnmap", Category::kAllocate, CudaRole::kUnmapPhysical},
    {"Malloc* Free* MemAlloc* MemFree* *HostAlloc *HostRegister *HostUnregister *ArrayCreate "
     "Array3DCreate *ArrayDestroy",
     Category::kAllocate, CudaRole::kNone},
    {"StreamSynchronize StreamWait*", Category::kWait, CudaRole::kWaitForStream},
    {"*Synchronize *CtxWaitEvent", Category::kWait, CudaRole::kNone},
    {"SetDevice CtxSetCurrent", Category::kSwitchDevice, CudaRole::kNone},
    {"StreamBeginCapture*", Category::kOther, CudaRole::kBeginCapture},
    {"StreamEndCapture", Category::kOther, CudaRole::kEndCapture},
    {"ProfilerStart", Category::kOther, CudaRole::kStartProfiler},
    {"ProfilerStop", Category::kOther, CudaRole::kStopProfiler},
};

struct ErrorName {
  int code;
  const char* name;
};

// Both lists are written by CMake, from the toolkit's headers.
constexpr ErrorName kRuntimeErrors[] = {
#include "cuda_runtime_errors.inc"
};
constexpr ErrorName kDriverErrors[] = {
#include "cuda_driver_errors.inc"
};

template <class Names>
std::string name_in(const Names& names, int code) {
  for (const ErrorName& each : names) {
    if (each.code == code) return each.name;
  }
  return "CUDA error " + std::to_string(code);
}

}  // namespace

CudaFunction classify_cuda_function(std::string_view callback_name) {
  CudaFunction function;
  function.name = callback_name.substr(0, callback_name.find('_', 2));
  function.per_thread_stream = contains(callback_name, "_ptsz");
  const size_t prefix = starts_with(function.name, "cuda") ? 4 : 2;
  const char* verb = function.name.c_str() + std::min(prefix, function.name.size());
  for (const Rule& rule : kRules) {
    for (const auto& pattern : split(rule.patterns, ' ')) {
      if (fnmatch(pattern.c_str(), verb, 0) != 0) continue;
      function.category = rule.category;
      function.role = rule.role;
      return function;
    }
  }
  return function;
}

std::string cuda_error_name(bool from_runtime, int code) {
  return from_runtime ? name_in(kRuntimeErrors, code) : name_in(kDriverErrors, code);
}

}  // namespace igt
