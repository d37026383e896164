// Defines each hooked function of the driver under its own name, for programs that link the driver,
// and hands the same out to those that look functions up.
#include "collect/check/cuda/hook_table.h"

#include <dlfcn.h>

#include "base/strings.h"
#include "collect/check/cuda/hooks.h"
#include "collect/runtime/forwarding.h"

// Each with its count of parameters and its hook.
// Functions that take a stream come twice, for the two meanings of the null stream.
#define IGT_BLOCKING(X, symbol, count, ...) \
  X(symbol, count, __VA_ARGS__) X(symbol##_ptds, count, __VA_ARGS__)
#define IGT_QUEUED(X, symbol, count, ...) \
  X(symbol, count, __VA_ARGS__) X(symbol##_ptsz, count, __VA_ARGS__)
#define IGT_TOUCHES(...) Touching<touched::__VA_ARGS__>::hook
#define IGT_FILLS(X, bits)                                                              \
  IGT_BLOCKING(X, cuMemsetD##bits##_v2, 3, IGT_TOUCHES(fill<uint##bits##_t>))           \
  IGT_QUEUED(X, cuMemsetD##bits##Async, 4, IGT_TOUCHES(fill<uint##bits##_t>, CUstream)) \
  IGT_BLOCKING(X, cuMemsetD2D##bits##_v2, 5, IGT_TOUCHES(fill_rows<uint##bits##_t>))    \
  IGT_QUEUED(X, cuMemsetD2D##bits##Async, 6, IGT_TOUCHES(fill_rows<uint##bits##_t>, CUstream))
#define IGT_VALUES(X, bits)                                                                     \
  IGT_QUEUED(X, cuStreamWriteValue##bits##_v2, 4, IGT_TOUCHES(value<uint##bits##_t>, unsigned)) \
  IGT_QUEUED(X, cuStreamWaitValue##bits##_v2, 4, IGT_TOUCHES(value<uint##bits##_t>, unsigned))

// cuda.h has these stand for the newer ones.
#undef cuGetProcAddress
#undef cuDevicePrimaryCtxRelease
#undef cuDevicePrimaryCtxReset
#undef cuGraphAddNode
#undef cuGraphExecUpdate
#undef cuMemAdvise
#undef cuMemPrefetchAsync
#undef cuMemcpyBatchAsync
#undef cuMemcpy3DBatchAsync

// clang-format off
#define IGT_HOOKS(X) \
  X(cuGetProcAddress, 4, look_up<>) \
  X(cuGetProcAddress_v2, 5, look_up<void*>) \
  X(cuInit, 1, pass<unsigned>) \
  X(cuMemAlloc_v2, 2, allocate) \
  X(cuMemAllocManaged, 3, allocate_managed) \
  X(cuMemAllocPitch_v2, 5, allocate_pitched) \
  IGT_QUEUED(X, cuMemAllocAsync, 3, allocate_on_stream) \
  IGT_QUEUED(X, cuMemAllocFromPoolAsync, 4, allocate_from_pool) \
  X(cuMemAllocHost_v2, 2, allocate_pinned) \
  X(cuMemHostAlloc, 3, allocate_pinned_with) \
  X(cuMemFree_v2, 1, hooks::free) \
  IGT_QUEUED(X, cuMemFreeAsync, 2, free_on_stream) \
  X(cuMemFreeHost, 1, free_pinned) \
  X(cuMemGetInfo_v2, 2, memory_info) \
  X(cuMemPoolGetAttribute, 3, pool_attribute) \
  X(cuMemPoolTrimTo, 2, trim_pool) \
  X(cuMemPoolCreate, 2, create_pool) \
  X(cuMemPoolDestroy, 1, destroy_pool) \
  X(cuArrayCreate_v2, 2, create_array) \
  X(cuArray3DCreate_v2, 2, create_array_3d) \
  X(cuMipmappedArrayCreate, 3, create_mipmap) \
  X(cuArrayDestroy, 1, destroy_array) \
  X(cuMipmappedArrayDestroy, 1, destroy_array) \
  X(cuMemCreate, 4, create_physical) \
  X(cuMemRetainAllocationHandle, 2, retain_physical) \
  X(cuMemRelease, 1, release_physical) \
  X(cuMemMap, 5, map) \
  X(cuMemUnmap, 2, unmap) \
  X(cuMemHostRegister_v2, 3, register_host) \
  X(cuMemHostUnregister, 1, unregister_host) \
  X(cuIpcGetMemHandle, 2, export_ipc) \
  X(cuIpcOpenMemHandle_v2, 3, open_ipc) \
  X(cuIpcCloseMemHandle, 1, close_ipc) \
  X(cuGraphicsResourceGetMappedPointer_v2, 3, map_graphics) \
  X(cuExternalMemoryGetMappedBuffer, 3, map_external) \
  X(cuMemGetAddressRange_v2, 3, address_range) \
  X(cuPointerGetAttribute, 3, pointer_attribute) \
  X(cuPointerGetAttributes, 4, pointer_attributes) \
  X(cuPointerSetAttribute, 3, set_pointer_attribute) \
  X(cuMemHostGetDevicePointer_v2, 3, ask_about<unsigned>) \
  X(cuMemHostGetFlags, 2, ask_about<>) \
  X(cuMemPoolExportPointer, 2, ask_about<>) \
  X(cuTexObjectCreate, 4, create_texture) \
  IGT_BLOCKING(X, cuMemcpy, 3, IGT_TOUCHES(copy)) \
  IGT_BLOCKING(X, cuMemcpyHtoD_v2, 3, IGT_TOUCHES(copy)) \
  IGT_BLOCKING(X, cuMemcpyDtoH_v2, 3, IGT_TOUCHES(copy)) \
  IGT_BLOCKING(X, cuMemcpyDtoD_v2, 3, IGT_TOUCHES(copy)) \
  IGT_QUEUED(X, cuMemcpyAsync, 4, IGT_TOUCHES(copy, CUstream)) \
  IGT_QUEUED(X, cuMemcpyHtoDAsync_v2, 4, IGT_TOUCHES(copy, CUstream)) \
  IGT_QUEUED(X, cuMemcpyDtoDAsync_v2, 4, IGT_TOUCHES(copy, CUstream)) \
  X(cuMemcpyDtoHAsync_v2, 4, IGT_TOUCHES(copy, CUstream)) \
  X(cuMemcpyDtoHAsync_v2_ptsz, 4, IGT_TOUCHES(copy, CUstream)) \
  IGT_QUEUED(X, cuMemcpyWithAttributesAsync, 5, IGT_TOUCHES(copy, void*, CUstream)) \
  IGT_BLOCKING(X, cuMemcpyPeer, 5, IGT_TOUCHES(copy_to_peer)) \
  IGT_QUEUED(X, cuMemcpyPeerAsync, 6, IGT_TOUCHES(copy_to_peer, CUstream)) \
  IGT_BLOCKING(X, cuMemcpyHtoA_v2, 4, IGT_TOUCHES(copy_to_array)) \
  IGT_BLOCKING(X, cuMemcpyDtoA_v2, 4, IGT_TOUCHES(copy_to_array)) \
  IGT_QUEUED(X, cuMemcpyHtoAAsync_v2, 5, IGT_TOUCHES(copy_to_array, CUstream)) \
  IGT_BLOCKING(X, cuMemcpyAtoH_v2, 4, IGT_TOUCHES(copy_from_array)) \
  IGT_BLOCKING(X, cuMemcpyAtoD_v2, 4, IGT_TOUCHES(copy_from_array)) \
  IGT_QUEUED(X, cuMemcpyAtoHAsync_v2, 5, IGT_TOUCHES(copy_from_array, CUstream)) \
  IGT_BLOCKING(X, cuMemcpyAtoA_v2, 5, IGT_TOUCHES(copy_between_arrays)) \
  IGT_BLOCKING(X, cuMemcpy2D_v2, 1, IGT_TOUCHES(described<CUDA_MEMCPY2D>)) \
  IGT_BLOCKING(X, cuMemcpy2DUnaligned_v2, 1, IGT_TOUCHES(described<CUDA_MEMCPY2D>)) \
  IGT_QUEUED(X, cuMemcpy2DAsync_v2, 2, IGT_TOUCHES(described<CUDA_MEMCPY2D>, CUstream)) \
  IGT_BLOCKING(X, cuMemcpy3D_v2, 1, IGT_TOUCHES(described<CUDA_MEMCPY3D>)) \
  IGT_QUEUED(X, cuMemcpy3DAsync_v2, 2, IGT_TOUCHES(described<CUDA_MEMCPY3D>, CUstream)) \
  IGT_BLOCKING(X, cuMemcpy3DPeer, 1, IGT_TOUCHES(described<CUDA_MEMCPY3D_PEER>)) \
  IGT_QUEUED(X, cuMemcpy3DPeerAsync, 2, IGT_TOUCHES(described<CUDA_MEMCPY3D_PEER>, CUstream)) \
  IGT_QUEUED(X, cuMemcpy3DWithAttributesAsync, 3, IGT_TOUCHES(described<BatchCopy>, Word, CUstream)) \
  IGT_QUEUED(X, cuMemcpyBatchAsync, 9, IGT_TOUCHES(copy_batch, void*, void*, Word, void*, CUstream)) \
  IGT_QUEUED(X, cuMemcpyBatchAsync_v2, 8, IGT_TOUCHES(copy_batch, void*, void*, Word, CUstream)) \
  IGT_QUEUED(X, cuMemcpy3DBatchAsync, 5, IGT_TOUCHES(copy_boxes, void*, Word, CUstream)) \
  IGT_QUEUED(X, cuMemcpy3DBatchAsync_v2, 4, IGT_TOUCHES(copy_boxes, Word, CUstream)) \
  IGT_QUEUED(X, cuMemBatchDecompressAsync, 5, IGT_TOUCHES(decompress, unsigned, void*, CUstream)) \
  IGT_FILLS(X, 8) IGT_FILLS(X, 16) IGT_FILLS(X, 32) \
  IGT_VALUES(X, 32) IGT_VALUES(X, 64) \
  IGT_QUEUED(X, cuStreamBatchMemOp_v2, 4, IGT_TOUCHES(values, unsigned)) \
  IGT_QUEUED(X, cuMemPrefetchAsync, 4, IGT_TOUCHES(range<>, CUdevice, CUstream)) \
  IGT_QUEUED(X, cuMemPrefetchAsync_v2, 5, IGT_TOUCHES(range<>, CUmemLocation, unsigned, CUstream)) \
  X(cuMemAdvise, 4, IGT_TOUCHES(range<>, int, CUdevice)) \
  X(cuMemAdvise_v2, 4, IGT_TOUCHES(range<>, int, CUmemLocation)) \
  X(cuMemRangeGetAttribute, 5, IGT_TOUCHES(range<void*, Word, int>)) \
  X(cuMemRangeGetAttributes, 6, IGT_TOUCHES(range<void*, void*, void*, Word>)) \
  IGT_QUEUED(X, cuMemPrefetchBatchAsync, 8, IGT_TOUCHES(ranges, void*, void*, Word, Word, CUstream)) \
  IGT_QUEUED(X, cuMemDiscardAndPrefetchBatchAsync, 8, IGT_TOUCHES(ranges, void*, void*, Word, Word, CUstream)) \
  IGT_QUEUED(X, cuMemDiscardBatchAsync, 5, IGT_TOUCHES(ranges, Word, CUstream)) \
  IGT_QUEUED(X, cuStreamAttachMemAsync, 4, attach_to_stream) \
  X(cuGraphAddMemcpyNode, 6, IGT_TOUCHES(added<CUDA_MEMCPY3D>, CUcontext)) \
  X(cuGraphMemcpyNodeSetParams, 2, IGT_TOUCHES(changed<CUDA_MEMCPY3D>)) \
  X(cuGraphExecMemcpyNodeSetParams, 4, IGT_TOUCHES(updated<CUDA_MEMCPY3D>, CUcontext)) \
  X(cuGraphAddMemsetNode, 6, IGT_TOUCHES(added<FillNode>, CUcontext)) \
  X(cuGraphMemsetNodeSetParams, 2, IGT_TOUCHES(changed<FillNode>)) \
  X(cuGraphExecMemsetNodeSetParams, 4, IGT_TOUCHES(updated<FillNode>, CUcontext)) \
  X(cuGraphAddBatchMemOpNode, 5, IGT_TOUCHES(added<ValuesNode>)) \
  X(cuGraphBatchMemOpNodeSetParams, 2, IGT_TOUCHES(changed<ValuesNode>)) \
  X(cuGraphExecBatchMemOpNodeSetParams, 3, IGT_TOUCHES(updated<ValuesNode>)) \
  X(cuGraphAddNode, 5, IGT_TOUCHES(added<AnyNode>)) \
  X(cuGraphAddNode_v2, 6, IGT_TOUCHES(described<AnyNode, void*, void*, void*, void*, Word>)) \
  X(cuGraphNodeSetParams, 2, IGT_TOUCHES(changed<AnyNode>)) \
  X(cuGraphExecNodeSetParams, 3, IGT_TOUCHES(updated<AnyNode>)) \
  IGT_QUEUED(X, cuLaunchKernel, 11, launch) \
  IGT_QUEUED(X, cuLaunchCooperativeKernel, 10, launch_together) \
  IGT_QUEUED(X, cuLaunchKernelEx, 4, launch_with) \
  IGT_QUEUED(X, cuGraphLaunch, 2, launch_graph) \
  IGT_QUEUED(X, cuStreamBeginCapture_v2, 2, begin_capture<int>) \
  IGT_QUEUED(X, cuStreamBeginCaptureToGraph, 6, begin_capture<void*, void*, void*, size_t, int>) \
  IGT_QUEUED(X, cuStreamEndCapture, 2, end_capture) \
  X(cuGraphExecUpdate, 4, update_graph<void*, void*>) \
  X(cuGraphExecUpdate_v2, 3, update_graph<void*>) \
  X(cuGraphDestroy, 1, destroy_graph) \
  X(cuGraphExecDestroy, 1, destroy_runnable_graph) \
  X(cuCtxSynchronize, 0, pass<>) \
  X(cuCtxSynchronize_v2, 1, pass<CUcontext>) \
  X(cuStreamSynchronize, 1, pass<CUstream>) \
  X(cuStreamSynchronize_ptsz, 1, pass<CUstream>) \
  X(cuStreamQuery, 1, pass<CUstream>) \
  X(cuStreamQuery_ptsz, 1, pass<CUstream>) \
  X(cuEventSynchronize, 1, pass<CUevent>) \
  X(cuEventQuery, 1, pass<CUevent>) \
  X(cuModuleUnload, 1, unload) \
  X(cuLibraryUnload, 1, unload) \
  X(cuCtxDestroy_v2, 1, destroy_context) \
  X(cuDevicePrimaryCtxRelease, 1, release_primary) \
  X(cuDevicePrimaryCtxRelease_v2, 1, release_primary) \
  X(cuDevicePrimaryCtxReset, 1, release_primary) \
  X(cuDevicePrimaryCtxReset_v2, 1, release_primary)
// clang-format on

namespace igt::mem::hooks {

using Word = uint64_t;
using FillNode = CUDA_MEMSET_NODE_PARAMS;
using ValuesNode = CUDA_BATCH_MEM_OP_NODE_PARAMS;

// It lends only its parameters: a lookup must be answered before there is a checker.
template <class... Status>
CUresult look_up(const Call& call, const char* name, void** found, int version, uint64_t flags,
                 Status... status) {
  return call(name, found, version, flags, status...);
}

namespace {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define IGT_INDEX(symbol, ...) symbol##_index,
enum : size_t { IGT_HOOKS(IGT_INDEX) kHookCount };
#define IGT_NAME(symbol, ...) #symbol,
constexpr const char* kSymbols[] = {IGT_HOOKS(IGT_NAME)};

void* real_function(size_t index) {
  static std::array<std::atomic<void*>, kHookCount> functions{};
  if (functions[index] == nullptr) functions[index] = driver_symbol(kSymbols[index]);
  return functions[index];
}

template <size_t Index, auto Hook, class... Argument>
CUresult enter(Argument... arguments) {
  auto* const real = reinterpret_cast<CUresult (*)(Argument...)>(real_function(Index));
  if (real == nullptr) return CUDA_ERROR_NOT_INITIALIZED;
  if constexpr (Index <= cuGetProcAddress_v2_index) {
    const CUresult result = real(arguments...);
    void** const found = std::get<1>(std::tuple(arguments...));
    if (result == CUDA_SUCCESS && found != nullptr) *found = hook_in_place_of(*found);
    return result;
  }
  if constexpr (Index == cuInit_index) {
    const CUresult result = real(arguments...);
    if (result == CUDA_SUCCESS && !in_hook) CudaChecker::start();
    return result;
  }
  CudaChecker* const cuda = in_hook ? nullptr : CudaChecker::if_started();
  if (cuda == nullptr) return real(arguments...);
  const std::string_view symbol = kSymbols[Index];
  static const CudaFunction& function = cuda_function(symbol);
  const Call call{*cuda, kSymbols[Index], real_function(Index),
                  ends_with(symbol, "_ptds") || ends_with(symbol, "_ptsz")};
  CUresult result = CUDA_ERROR_OUT_OF_MEMORY;
  in_hook = true;
  guarded([&] {
    cuda->notice_context();
    result = Hook(call, arguments...);
    result = cuda->settle(result, function);
  });
  in_hook = false;
  return result;
}

template <class Hook, size_t Index>
using Parameter = typename Signature<std::remove_const_t<Hook>>::template Parameter<Index + 1>;

}  // namespace

#define IGT_PARAMETER(symbol, i) Parameter<decltype(symbol##_hook), i> argument##i
#define IGT_ARGUMENT(symbol, i) argument##i
#define IGT_DEFINE(symbol, count, ...)                                                   \
  constexpr auto symbol##_hook = &__VA_ARGS__;                                           \
  __attribute__((visibility("default"))) CUresult symbol##_entry(                        \
      IGT_EACH_##count(IGT_PARAMETER, symbol)) asm(#symbol);                             \
  CUresult symbol##_entry(IGT_EACH_##count(IGT_PARAMETER, symbol)) {                     \
    return enter<symbol##_index, symbol##_hook>(IGT_EACH_##count(IGT_ARGUMENT, symbol)); \
  }
IGT_HOOKS(IGT_DEFINE)

}  // namespace igt::mem::hooks

namespace igt::mem {

// By address, since one name stands for several functions, by version and by flags.
void* hook_in_place_of(void* function) {
  using namespace hooks;
#define IGT_ENTRY(symbol, ...) reinterpret_cast<void*>(symbol##_entry),
  const std::array<void*, kHookCount> entries{IGT_HOOKS(IGT_ENTRY)};
  Dl_info place{};
  if (function == nullptr || dladdr(function, &place) == 0 ||
      !contains(place.dli_fname, "libcuda.so"))
    return function;
  for (size_t i = 0; i < kHookCount; ++i) {
    if (real_function(i) == function) return entries[i];
  }
  return function;
}
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace igt::mem
