// What igt does in place of the driver's functions. hook_table.cpp says which is for which.
#pragma once

#include "collect/check/cuda/cuda_checker.h"
#include "collect/check/cuda/touched.h"
#include "collect/cuda/hooks.h"

namespace igt::mem::hooks {

struct Call : DriverCall {
  CudaChecker& cuda;
};

using Pointer = CUdeviceptr;
using Handle = CUmemGenericAllocationHandle;

// For a function that igt hooks only to look at its result.
template <class... Argument>
CUresult pass(const Call& call, Argument... arguments) {
  return call(arguments...);
}

// allocation_hooks.cpp
CUresult allocate(const Call& call, Pointer* out, size_t bytes);
CUresult allocate_managed(const Call& call, Pointer* out, size_t bytes, unsigned flags);
CUresult allocate_pitched(const Call& call, Pointer* out, size_t* pitch, size_t width,
                          size_t height, unsigned element);
CUresult allocate_on_stream(const Call& call, Pointer* out, size_t bytes, CUstream stream);
CUresult allocate_from_pool(const Call& call, Pointer* out, size_t bytes, CUmemoryPool pool,
                            CUstream stream);
CUresult allocate_pinned(const Call& call, void** out, size_t bytes);
CUresult allocate_pinned_with(const Call& call, void** out, size_t bytes, unsigned flags);
CUresult free(const Call& call, Pointer address);
CUresult free_on_stream(const Call& call, Pointer address, CUstream stream);
CUresult free_pinned(const Call& call, void* address);
CUresult memory_info(const Call& call, size_t* unused, size_t* total);
CUresult pool_attribute(const Call& call, CUmemoryPool pool, CUmemPool_attribute which, void* out);
CUresult trim_pool(const Call& call, CUmemoryPool pool, size_t kept);
CUresult create_pool(const Call& call, CUmemoryPool* out, const CUmemPoolProps* properties);
CUresult destroy_pool(const Call& call, CUmemoryPool pool);

// handle_hooks.cpp
CUresult create_array(const Call& call, CUarray* out, const CUDA_ARRAY_DESCRIPTOR* shape);
CUresult create_array_3d(const Call& call, CUarray* out, const CUDA_ARRAY3D_DESCRIPTOR* shape);
CUresult create_mipmap(const Call& call, CUmipmappedArray* out,
                       const CUDA_ARRAY3D_DESCRIPTOR* shape, unsigned levels);
CUresult destroy_array(const Call& call, void* array);
CUresult create_physical(const Call& call, Handle* out, size_t bytes,
                         const CUmemAllocationProp* properties, unsigned long long flags);
CUresult retain_physical(const Call& call, Handle* out, void* address);
CUresult release_physical(const Call& call, Handle handle);
CUresult map(const Call& call, Pointer address, size_t bytes, size_t offset, Handle handle,
             unsigned long long flags);
CUresult unmap(const Call& call, Pointer address, size_t bytes);

// sharing_hooks.cpp
CUresult register_host(const Call& call, void* address, size_t bytes, unsigned flags);
CUresult unregister_host(const Call& call, void* address);
CUresult export_ipc(const Call& call, CUipcMemHandle* out, Pointer address);
CUresult open_ipc(const Call& call, Pointer* out, CUipcMemHandle handle, unsigned flags);
CUresult close_ipc(const Call& call, Pointer address);
CUresult map_graphics(const Call& call, Pointer* out, size_t* bytes, CUgraphicsResource resource);
CUresult map_external(const Call& call, Pointer* out, CUexternalMemory memory,
                      const CUDA_EXTERNAL_MEMORY_BUFFER_DESC* part);
CUresult address_range(const Call& call, Pointer* base, size_t* bytes, Pointer address);
CUresult pointer_attribute(const Call& call, void* value, CUpointer_attribute what,
                           Pointer address);
CUresult pointer_attributes(const Call& call, unsigned count, CUpointer_attribute* what,
                            void** values, Pointer address);
CUresult attach_to_stream(const Call& call, CUstream stream, Pointer address, size_t bytes,
                          unsigned flags);

// For the driver, igt's padding and what it keeps from reuse are memory like any other. This gives
// an address that is no memory in place of those.
Pointer as_without_igt(const Call& call, Pointer address);

template <class... Rest>
CUresult ask_about(const Call& call, void* answer, Pointer address, Rest... rest) {
  return call(answer, as_without_igt(call, address), rest...);
}
CUresult export_from_pool(const Call& call, void* out, Pointer address);
CUresult set_pointer_attribute(const Call& call, const void* value, int what, Pointer address);

// copy_hooks.cpp
using Run = std::function<CUresult()>;
CUresult touch(const Call& call, const Touched& touched, CUstream stream, const Run& run);
CUresult create_texture(const Call& call, CUtexObject* out, const CUDA_RESOURCE_DESC* resource,
                        const void* texture, const void* view);

template <class Argument>
void take_if_stream(Argument argument, CUstream& stream) {
  if constexpr (std::is_same_v<Argument, CUstream>) stream = argument;
}

// For a function whose first parameters are those of `Describe`, from touched.h.
template <auto Describe, class... Rest>
struct Touching;
template <class... First, Touched (*Describe)(First...), class... Rest>
struct Touching<Describe, Rest...> {
  static CUresult hook(const Call& call, First... first, Rest... rest) {
    CUstream stream = nullptr;
    (take_if_stream(first, stream), ...);
    (take_if_stream(rest, stream), ...);
    return touch(call, Describe(first...), call.named(stream),
                 [&] { return call(first..., rest...); });
  }
};

// inline_hooks.cpp
CUresult instantiate(const Call& call, CUgraphExec* out, CUgraph graph, void* node, void* log,
                     size_t log_bytes);
CUresult instantiate_flagged(const Call& call, CUgraphExec* out, CUgraph graph, uint64_t flags);
CUresult instantiate_with(const Call& call, CUgraphExec* out, CUgraph graph,
                          CUDA_GRAPH_INSTANTIATE_PARAMS* how);
CUresult update_from(const Call& call, CUgraphExec runnable, CUgraph graph, bool is_whole,
                     const Run& run);
CUresult set_child_graph(const Call& call, CUgraphExec runnable, CUgraphNode node, CUgraph graph);
CUresult set_node_kernel(const Call& call, CUgraphExec runnable, CUgraphNode node,
                         const void* given);
CUresult set_any_node(const Call& call, CUgraphExec runnable, CUgraphNode node, AnyNode* given);
CUresult add_to_link(const Call& call, CUlinkState link, CUjitInputType type, void* data,
                     size_t bytes, const char* name, unsigned count, CUjit_option* options,
                     void** values);

template <class... Argument>
CUresult set_attribute(const Call& call, Argument... arguments) {
  const CUresult result = call(arguments...);
  if (call.cuda.inline_check != nullptr) call.cuda.inline_check->kernels.attributes_changed();
  return result;
}

// launch_hooks.cpp
using Count = unsigned;
CUresult launch(const Call& call, CUfunction function, Count x, Count y, Count z, Count block_x,
                Count block_y, Count block_z, Count shared, CUstream stream, void** parameters,
                void** extra);
CUresult launch_together(const Call& call, CUfunction function, Count x, Count y, Count z,
                         Count block_x, Count block_y, Count block_z, Count shared, CUstream stream,
                         void** parameters);
CUresult launch_with(const Call& call, const CUlaunchConfig* config, CUfunction function,
                     void** parameters, void** extra);
CUresult launch_graph(const Call& call, CUgraphExec graph, CUstream stream);

template <class... Rest>
CUresult begin_capture(const Call& call, CUstream stream, Rest... rest) {
  call.cuda.heap.count_captures(1);
  const CUresult result = call(stream, rest...);
  if (result != CUDA_SUCCESS) call.cuda.heap.count_captures(-1);
  return result;
}

CUresult end_capture(const Call& call, CUstream stream, CUgraph* graph);

template <class... Rest>
CUresult update_graph(const Call& call, CUgraphExec runnable, CUgraph graph, Rest... rest) {
  call.cuda.graphs.forget(runnable);
  return update_from(call, runnable, graph, true, [&] { return call(runnable, graph, rest...); });
}

CUresult destroy_graph(const Call& call, CUgraph graph);
CUresult destroy_runnable_graph(const Call& call, CUgraphExec runnable);
CUresult destroy_context(const Call& call, CUcontext context);
CUresult release_primary(const Call& call, CUdevice device);

}  // namespace igt::mem::hooks
