// The functions of the driver that the checker hooks.
#include "collect/check/allocators/allocators.h"
#include "collect/check/cuda/hooks.h"
#include "collect/check/cuda/inline/compilers.h"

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
#undef cuDevicePrimaryCtxRelease
#undef cuDevicePrimaryCtxReset
#undef cuGraphAddNode
#undef cuGraphExecUpdate
#undef cuGraphExecKernelNodeSetParams
#undef cuGraphInstantiate
#undef cuMemAdvise
#undef cuMemPrefetchAsync
#undef cuMemcpyBatchAsync
#undef cuMemcpy3DBatchAsync

// clang-format off
#define IGT_HOOKS(X) \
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
  X(cuMemPoolExportPointer, 2, export_from_pool) \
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
  X(cuGraphExecNodeSetParams, 3, set_any_node) \
  X(cuGraphExecKernelNodeSetParams, 3, set_node_kernel) \
  X(cuGraphExecKernelNodeSetParams_v2, 3, set_node_kernel) \
  X(cuGraphExecChildGraphNodeSetParams, 3, set_child_graph) \
  X(cuGraphInstantiate, 5, instantiate) \
  X(cuGraphInstantiate_v2, 5, instantiate) \
  X(cuGraphInstantiateWithFlags, 3, instantiate_flagged) \
  IGT_QUEUED(X, cuGraphInstantiateWithParams, 3, instantiate_with) \
  X(cuFuncSetAttribute, 3, set_attribute<void*, int, int>) \
  X(cuKernelSetAttribute, 4, set_attribute<int, int, void*, int>) \
  X(cuLinkAddData_v2, 8, add_to_link) \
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

template <HookedFunction& Function, auto Hook, class... Argument>
CUresult enter(Argument... arguments) {
  const DriverCall call = Function.call();
  if (call.real == nullptr) return CUDA_ERROR_NOT_INITIALIZED;
  CudaChecker* const cuda = in_hook ? nullptr : CudaChecker::if_started();
  if (cuda == nullptr) return call(arguments...);
  static const CudaFunction& function = cuda_function(call.name);
  CUresult result = CUDA_ERROR_OUT_OF_MEMORY;
  in_hook = true;
  guarded([&] {
    cuda->notice_context();
    result = Hook(Call{call, *cuda}, arguments...);
    result = cuda->settle(result, function);
  });
  in_hook = false;
  return result;
}

IGT_DEFINE_HOOKS(IGT_HOOKS, table)

void after_init() {
  if (!in_hook) CudaChecker::start();
}

void after_load(const ModuleLoad& load, void* handle) {
  CudaChecker* cuda = CudaChecker::if_started();
  if (cuda != nullptr && cuda->inline_check != nullptr)
    guarded([&] { cuda->inline_check->kernels.images.add(load, handle); });
}

void before_unload(void* handle) {
  CudaChecker* cuda = in_hook ? nullptr : CudaChecker::if_started();
  if (cuda == nullptr) return;
  cuda->launches.forget_kernels();
  in_hook = true;
  if (cuda->inline_check != nullptr) guarded([&] { cuda->inline_check->before_unload(handle); });
  in_hook = false;
}

}  // namespace igt::mem::hooks

namespace igt {

const HookingTool kHookingTool{mem::hooks::after_init,   nullptr,
                               mem::hooks::after_load,   mem::hooks::before_unload,
                               mem::on_python_extension, mem::in_place_of_compiler};

HookTable hooks_of_tool() { return mem::hooks::table(); }

}  // namespace igt
