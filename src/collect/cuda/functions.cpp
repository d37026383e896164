#include "collect/cuda/functions.h"

#include "base/process.h"
#include "base/strings.h"
#include "format/call_names.h"
#include "format/messages.h"

namespace igt {
namespace {

// The patterns are for the name after "cuda" or "cu". The first match counts.
constexpr std::pair<const char*, CudaRole> kRoles[] = {
    {"LaunchKernel LaunchCooperativeKernel", CudaRole::kLaunchKernel},
    {"LaunchKernelEx LaunchKernelExC", CudaRole::kLaunchKernelConfig},
    {"GraphLaunch Launch*", CudaRole::kLaunchGraph},
    {"Memcpy* Memset* Mem*Prefetch*", CudaRole::kTransfer},
    {"MallocManaged MemAllocManaged", CudaRole::kAllocateManaged},
    {"MemCreate", CudaRole::kCreatePhysical},
    {"MemRelease", CudaRole::kReleasePhysical},
    {"MemMap", CudaRole::kMapPhysical},
    {"MemUnmap", CudaRole::kUnmapPhysical},
    {"StreamSynchronize StreamWait*", CudaRole::kWaitForStream},
    {"StreamBeginCapture*", CudaRole::kBeginCapture},
    {"StreamEndCapture", CudaRole::kEndCapture},
    {"GraphInstantiateWith*", CudaRole::kInstantiateGraph},
    {"StreamCreate StreamCreateWithPriority", CudaRole::kCreateStream},
    {"MemHostAlloc MemAllocHost MemHostRegister Ipc*MemHandle CtxEnablePeerAccess Mem*Import* "
     "Mem*Export* ExternalMemoryGet* GraphicsMapResources",
     CudaRole::kShareMemory},
    {"MemAlloc MemAllocAsync MemAllocFromPoolAsync", CudaRole::kAllocate},
    {"MemFree", CudaRole::kFree},
    {"MemFreeAsync", CudaRole::kFreeOnStream},
    {"DevicePrimaryCtxReset", CudaRole::kResetDevice},
    {"CtxDestroy", CudaRole::kDestroyContext},
    {"ProfilerStart", CudaRole::kStartProfiler},
    {"ProfilerStop", CudaRole::kStopProfiler},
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
  function.category = category_of_function(function.name);
  function.holds_driver = function.category == Category::kBuild ||
                          matches_any("MemHostAlloc MemAllocHost MemFreeHost MemHost*egister",
                                      verb_of_function(function.name));
  for (const auto& [patterns, role] : kRoles) {
    if (!matches_any(patterns, verb_of_function(function.name))) continue;
    function.role = role;
    break;
  }
  return function;
}

std::string cuda_error_name(bool from_runtime, int code) {
  return from_runtime ? name_in(kRuntimeErrors, code) : name_in(kDriverErrors, code);
}

bool reports_no_error_of_its_own(const std::string& function) {
  return function == "cudaGetErrorName" || function == "cudaGetErrorString" ||
         function == "cudaCreateChannelDesc" || function == "cudaGetLastError" ||
         function == "cudaPeekAtLastError";
}

// CUPTI 12.4 leaves a wild pointer here where the launch is the process's first CUDA call.
std::string checked_symbol(const char* symbol) {
  const std::string text = text_if_readable(symbol, kTextLimit).value_or("");
  const auto fits_a_symbol = [](unsigned char c) { return c > ' ' && c < 0x7f; };
  return std::all_of(text.begin(), text.end(), fits_a_symbol) ? text : "";
}

}  // namespace igt
