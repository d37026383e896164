#include "gpu/cuda_functions.h"

#include "base/pattern.h"
#include "base/strings.h"

namespace igt {
namespace cuda_table {

using C = Category;
using R = CudaRole;
using F = CudaFunction;
using E = CudaEffect;

constexpr E kEnds{E::kEnds};

// The patterns are for the name after "cuda", "cu" or "hip". The first match counts.
constexpr std::pair<const char*, CudaFunction> kFunctions[] = {
    {"LaunchKernel LaunchCooperativeKernel", {C::kLaunch, R::kLaunchKernel, F::kRunsKernel}},
    {"LaunchKernelEx LaunchKernelExC", {C::kLaunch, R::kLaunchKernelConfig, F::kRunsKernel}},
    {"*LaunchKernel LaunchKernel*", {C::kLaunch, R::kLaunchGraph, F::kRunsKernel}},
    {"GraphLaunch", {C::kLaunch, R::kLaunchGraph, F::kRunsGraph}},
    {"Launch*", {C::kLaunch, R::kLaunchGraph}},

    {"MemcpyDtoHAsync", {C::kCopy, R::kTransfer, F::kWaits}},  // into pageable memory it blocks
    {"Memcpy*Async Memset*Async Mem*Prefetch*", {C::kCopy, R::kTransfer}},
    {"Memcpy* Memset*", {C::kCopy, R::kTransfer, F::kWaits}},

    {"Malloc MemAlloc", {C::kAllocate, R::kAllocate, 0, {E::kSized, "device memory"}}},
    {"MallocPitch MemAllocPitch", {C::kAllocate, R::kNone, 0, {E::kPitched, "device memory"}}},
    {"Malloc*Async MemAlloc*Async",
     {C::kAllocate, R::kAllocate, 0, {E::kSized, "pool memory", true}}},
    {"MallocManaged MemAllocManaged",
     {C::kAllocate, R::kAllocateManaged, 0, {E::kSized, "managed memory"}}},
    {"MallocHost HostAlloc MemAllocHost MemHostAlloc",
     {C::kAllocate, R::kShareMemory, F::kHoldsDriver, {E::kSized, "pinned memory"}}},
    {"HostRegister MemHostRegister",
     {C::kAllocate, R::kShareMemory, F::kHoldsDriver, {E::kGiven, "registered memory"}}},
    {"Malloc*Array *ArrayCreate Array3DCreate", {C::kAllocate, R::kNone, 0, {E::kHandle, "array"}}},
    {"Free MemFree", {C::kAllocate, R::kFree, F::kWaits, kEnds}},
    {"FreeAsync MemFreeAsync", {C::kAllocate, R::kFreeOnStream, 0, kEnds}},
    {"FreeHost MemFreeHost", {C::kAllocate, R::kNone, F::kWaits | F::kHoldsDriver, kEnds}},
    {"*HostUnregister", {C::kAllocate, R::kNone, F::kHoldsDriver, kEnds}},
    {"Free* MemFree* *ArrayDestroy", {C::kAllocate, R::kNone, F::kWaits, kEnds}},
    {"MemCreate", {C::kAllocate, R::kCreatePhysical}},
    {"MemRetainAllocationHandle", {C::kOther, R::kRetainPhysical}},
    {"MemRelease", {C::kAllocate, R::kReleasePhysical}},
    {"MemMap", {C::kAllocate, R::kMapPhysical, 0, {E::kGiven, "mapped memory", true}}},
    {"MemUnmap", {C::kAllocate, R::kUnmapPhysical, 0, {E::kEndsRange}}},
    {"Malloc* MemAlloc* *HostAlloc HostMalloc HostFree *HostRegister", {C::kAllocate}},

    {"MemPoolExportPointer", {C::kOther, R::kShareMemory, F::kIgnoresStop}},
    {"Ipc*MemHandle CtxEnablePeerAccess Mem*Import* Mem*Export* ExternalMemoryGet* "
     "GraphicsMapResources",
     {C::kOther, R::kShareMemory}},
    {"Init MemGetAddressRange Pointer?etAttribute* MemHostGetDevicePointer MemHostGetFlags "
     "DevicePrimaryCtxRelease",
     {C::kOther, R::kNone, F::kIgnoresStop}},

    {"StreamSynchronize", {C::kWait, R::kWaitForStream, F::kWaits}},
    {"StreamWait*", {C::kWait, R::kWaitForStream}},
    {"*Synchronize", {C::kWait, R::kNone, F::kWaits}},
    {"*CtxWaitEvent", {C::kWait}},
    {"StreamQuery EventQuery", {C::kOther, R::kNone, F::kWaits}},

    {"StreamCreate StreamCreateWithPriority",
     {C::kOther, R::kCreateStream, 0, {E::kHandle, "stream", false, ObjectKind::kStream}}},
    {"StreamCreate* *CtxStreamCreate",
     {C::kOther, R::kNone, 0, {E::kHandle, "stream", false, ObjectKind::kStream}}},
    {"StreamDestroy", {C::kOther, R::kNone, 0, kEnds}},
    {"StreamBeginCapture*", {C::kOther, R::kBeginCapture}},
    {"StreamEndCapture", {C::kOther, R::kEndCapture}},
    {"GraphInstantiateWith*", {C::kOther, R::kInstantiateGraph}},

    {"ModuleLoad*",
     {C::kBuild, R::kNone, F::kHoldsDriver, {E::kHandle, "module", false, ObjectKind::kModule}}},
    {"LibraryLoad*",
     {C::kBuild, R::kNone, F::kHoldsDriver, {E::kHandle, "library", true, ObjectKind::kModule}}},
    {"LinkAdd* LinkComplete", {C::kBuild, R::kNone, F::kHoldsDriver}},
    {"ModuleUnload LibraryUnload", {C::kOther, R::kNone, F::kIgnoresStop, kEnds}},

    {"SetDevice CtxSetCurrent", {C::kSwitchDevice}},
    {"DevicePrimaryCtxReset", {C::kOther, R::kResetDevice, F::kIgnoresStop}},
    {"CtxDestroy", {C::kOther, R::kDestroyContext, F::kIgnoresStop}},
    {"ProfilerStart", {C::kOther, R::kStartProfiler}},
    {"ProfilerStop", {C::kOther, R::kStopProfiler}},
    {"GetLastError PeekAtLastError", {C::kOther, R::kNone, F::kNoOwnError}},
    {"GetErrorName GetErrorString CreateChannelDesc", {C::kOther, R::kNone, F::kNoStatus}},
    {"GetProcAddress GetExportTable", {C::kOther, R::kNone, F::kFindsFunctions | F::kIgnoresStop}},
};

}  // namespace cuda_table

const CudaFunction& cuda_function(std::string_view name) {
  static constexpr CudaFunction kUnknown;
  static constexpr CudaFunction kHidden{Category::kOther, CudaRole::kNone,
                                        CudaFunction::kFindsFunctions};
  if (cuda_like_api_of(name) == Api::kNone) return starts_with(name, "__") ? kHidden : kUnknown;
  const ApiFunction named = api_function(plain_function_name(name));
  for (const auto& [patterns, function] : cuda_table::kFunctions) {
    if (!matches_any(patterns, named.verb)) continue;
    // The driver's functions all return a status.
    return named.interface == 1 && function.has(CudaFunction::kNoStatus) ? kUnknown : function;
  }
  return kUnknown;
}

Api cuda_like_api_of(std::string_view name) {
  const Api api = api_function(name).api;
  return api == Api::kCuda || api == Api::kHip ? api : Api::kNone;
}

std::string_view plain_function_name(std::string_view name) {
  return cuda_like_api_of(name) != Api::kNone ? name.substr(0, name.find('_')) : name;
}

}  // namespace igt
