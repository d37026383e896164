// Arrays, and the virtual memory API.
#include "collect/check/allocators/allocators.h"
#include "collect/check/cuda/array_sizes.h"
#include "collect/check/cuda/hooks.h"

namespace igt::mem::hooks {
namespace {

constexpr size_t kDestroyedArrayLimit = 1 << 16;

uint64_t bytes_of(const CUDA_ARRAY3D_DESCRIPTOR& shape, unsigned levels) {
  if ((shape.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0) return 0;
  const bool layered = (shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) != 0;
  uint64_t elements = 0;
  for (unsigned level = 0; level < std::max(levels, 1U) && level < 64; ++level) {
    const auto side = [&](size_t length) { return std::max<uint64_t>(length >> level, 1); };
    elements +=
        side(shape.Width) * side(shape.Height) * (layered ? shape.Depth : side(shape.Depth));
    if (side(shape.Width) * side(shape.Height) * (layered ? 1 : side(shape.Depth)) == 1) break;
  }
  return elements * element_bytes(shape.Format, shape.NumChannels);
}

// Announces it, or that there was no memory for it.
CUresult create(const Call& call, Allocation& allocation, const Run& run) {
  hook_allocators();
  CudaChecker& cuda = call.cuda;
  const TrackedCall tracked;
  const CUresult result = cuda.heap.with_room(run);
  allocation.context = driver().context();
  if (result == CUDA_SUCCESS) cuda.checker.announce(allocation, cuda.heap.device_name());
  if (result == CUDA_ERROR_OUT_OF_MEMORY && !in_allocator) {
    cuda.checker.announce_failure(allocation.bytes, cuda.heap.device_name(),
                                  driver().name_of(result));
  }
  return result;
}

template <class Array>
CUresult create_any_array(const Call& call, Array* out, uint64_t bytes, const Run& run) {
  Allocation array{0, bytes};
  array.memory = Memory::kArray;
  const CUresult result = create(call, array, run);
  const std::lock_guard lock(call.cuda.handles.mutex);
  if (result == CUDA_SUCCESS) call.cuda.handles.arrays[*out] = array;
  return result;
}

}  // namespace

CUresult create_array(const Call& call, CUarray* out, const CUDA_ARRAY_DESCRIPTOR* shape) {
  const uint64_t bytes =
      shape != nullptr
          ? bytes_of({shape->Width, shape->Height, 0, shape->Format, shape->NumChannels, 0}, 1)
          : 0;
  return create_any_array(call, out, bytes, [&] { return call(out, shape); });
}

CUresult create_array_3d(const Call& call, CUarray* out, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return create_any_array(call, out, shape != nullptr ? bytes_of(*shape, 1) : 0,
                          [&] { return call(out, shape); });
}

CUresult create_mipmap(const Call& call, CUmipmappedArray* out,
                       const CUDA_ARRAY3D_DESCRIPTOR* shape, unsigned levels) {
  return create_any_array(call, out, shape != nullptr ? bytes_of(*shape, levels) : 0,
                          [&] { return call(out, shape, levels); });
}

CUresult destroy_array(const Call& call, void* array) {
  Checker& checker = call.cuda.checker;
  const uint32_t stack = checker.stacks.here();
  auto& arrays = call.cuda.handles.arrays;
  std::unique_lock lock(call.cuda.handles.mutex);
  const auto found = arrays.find(array);
  const AllocationFacts facts =
      found != arrays.end() ? found->second.facts_at(kNow) : AllocationFacts();
  if (found != arrays.end() && facts.freed == 0) {
    found->second.died = kNow;
    found->second.freed_by = stack;
    checker.announce_release(found->second);
    if (arrays.size() > kDestroyedArrayLimit) arrays.erase(found);
  }
  lock.unlock();
  // The handle may be another's by now, if it came by a path that igt does not see.
  const CUresult result = call(array);
  if (facts.freed != 0 && result != CUDA_SUCCESS)
    checker.report_call(FaultKind::kDoubleFree, call.name, facts);
  return result;
}

CUresult create_physical(const Call& call, Handle* out, size_t bytes,
                         const CUmemAllocationProp* properties, unsigned long long flags) {
  Allocation physical;
  physical.bytes = bytes;
  const bool on_device =
      properties == nullptr || properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  physical.memory = on_device ? Memory::kPhysical : Memory::kPinned;
  const CUresult result =
      create(call, physical, [&] { return call(out, bytes, properties, flags); });
  const std::lock_guard lock(call.cuda.handles.mutex);
  if (result == CUDA_SUCCESS) call.cuda.handles.physical.create(*out, physical);
  return result;
}

CUresult retain_physical(const Call& call, Handle* out, void* address) {
  const CUresult result = call(out, address);
  Handles& handles = call.cuda.handles;
  const std::lock_guard lock(handles.mutex);
  if (result == CUDA_SUCCESS) handles.physical.retain(*out, reinterpret_cast<uint64_t>(address));
  return result;
}

CUresult release_physical(const Call& call, Handle handle) {
  Handles& handles = call.cuda.handles;
  std::unique_lock lock(handles.mutex);
  handles.physical.release(handle);
  lock.unlock();
  const CUresult result = call(handle);
  if (result == CUDA_ERROR_INVALID_VALUE)
    call.cuda.checker.report_call(FaultKind::kInvalidFree, call.name, {});
  return result;
}

CUresult map(const Call& call, Pointer address, size_t bytes, size_t offset, Handle handle,
             unsigned long long flags) {
  const TrackedCall tracked;
  const CUresult result = call(address, bytes, offset, handle, flags);
  if (result != CUDA_SUCCESS) return result;
  Allocation mapping{address, bytes};
  mapping.memory = Memory::kMapping;
  call.cuda.checker.announce(mapping, 0);
  call.cuda.checker.registry()->add(mapping);
  Handles& handles = call.cuda.handles;
  const std::lock_guard lock(handles.mutex);
  handles.physical.map(address, bytes, handle);
  return result;
}

CUresult unmap(const Call& call, Pointer address, size_t bytes) {
  const CUresult result = call(address, bytes);
  if (result != CUDA_SUCCESS) return result;
  Checker& checker = call.cuda.checker;
  const uint32_t stack = checker.stacks.here();
  const std::lock_guard lock(call.cuda.handles.mutex);
  for (const uint64_t start : call.cuda.handles.physical.unmap(address, bytes)) {
    const auto registry = checker.registry();
    Allocation* mapping = registry->outer_at(start);
    if (mapping != nullptr && mapping->memory == Memory::kMapping)
      registry->free(*mapping, stack, false);
  }
  return result;
}

}  // namespace igt::mem::hooks
