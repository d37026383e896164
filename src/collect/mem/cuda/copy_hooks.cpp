// Checks the ranges of copies and memsets.
#include "collect/mem/blame.h"
#include "collect/mem/cuda/array_sizes.h"
#include "collect/mem/cuda/hooks.h"

namespace igt::mem::hooks {
namespace {

// One side of a copy of rows.
struct Side {
  CUmemorytype type;
  uint64_t address;
  CUarray array;
  uint64_t x, y, z, pitch, height;
};
using Extent = std::array<uint64_t, 3>;

Span span_of(const Side& side, const Extent& extent) {
  if (side.type == CU_MEMORYTYPE_ARRAY || extent[0] * extent[1] * extent[2] == 0) return {0, 0};
  const uint64_t slice = side.pitch * side.height;
  return {side.address + side.z * slice + side.y * side.pitch + side.x,
          (extent[2] - 1) * slice + (extent[1] - 1) * side.pitch + extent[0]};
}

// For a copy that the driver has refused.
void explain_array(const Call& call, const Side& side, const Extent& extent) {
  if (side.type != CU_MEMORYTYPE_ARRAY) return;
  std::unique_lock lock(call.cuda.handles.mutex);
  const auto found = call.cuda.handles.arrays.find(side.array);
  if (found == call.cuda.handles.arrays.end()) return;
  const AllocationFacts facts = found->second.facts_at(kNow);
  lock.unlock();
  CUDA_ARRAY3D_DESCRIPTOR shape{0, 0, 0, CU_AD_FORMAT_FLOAT, 0, 0};
  const bool outside =
      facts.freed == 0 && driver().array_shape(&shape, side.array) == CUDA_SUCCESS &&
      (side.x + extent[0] > shape.Width * element_bytes(shape.Format, shape.NumChannels) ||
       side.y + extent[1] > std::max<size_t>(shape.Height, 1) ||
       side.z + extent[2] > std::max<size_t>(shape.Depth, 1));
  if (facts.freed == 0 && !outside) return;
  call.cuda.checker.report_call(outside ? FaultKind::kCopy : FaultKind::kUseAfterFree, call.name,
                                facts, 0, extent[0] * extent[1] * extent[2]);
}

// The same, for memory that igt has let go of, or has not padded.
void explain_span(const Call& call, const Span& span, FaultKind overrun) {
  Checker& checker = call.cuda.checker;
  const auto target =
      span.bytes > 0 ? target_of(*checker.registry(), span.address, kNow) : std::nullopt;
  if (!target || (target->died == 0 && target->holds(span.address, span.bytes))) return;
  checker.report_call(target->died != 0 ? FaultKind::kUseAfterFree : overrun, call.name,
                      target->facts_at(kNow), span.address, span.bytes);
}

CUresult touch_sides(const Call& call, const Side& from, const Side& to, const Extent& extent,
                     const Run& run) {
  const CUresult result =
      touch(call, {span_of(from, extent), span_of(to, extent)}, FaultKind::kCopy, run);
  if (result != CUDA_SUCCESS) {
    for (const Side& side : {from, to}) explain_array(call, side, extent);
  }
  return result;
}

uint64_t address_of(CUmemorytype type, const void* host, Pointer device) {
  return type == CU_MEMORYTYPE_HOST ? reinterpret_cast<uint64_t>(host) : device;
}

template <class Box>
CUresult touch_volume(const Call& call, const Box* box, const Run& run) {
  if (box == nullptr) return run();
  const Box& b = *box;
  return touch_sides(call,
                     {b.srcMemoryType, address_of(b.srcMemoryType, b.srcHost, b.srcDevice),
                      b.srcArray, b.srcXInBytes, b.srcY, b.srcZ, b.srcPitch, b.srcHeight},
                     {b.dstMemoryType, address_of(b.dstMemoryType, b.dstHost, b.dstDevice),
                      b.dstArray, b.dstXInBytes, b.dstY, b.dstZ, b.dstPitch, b.dstHeight},
                     {b.WidthInBytes, b.Height, b.Depth}, run);
}

}  // namespace

CUresult touch(const Call& call, std::initializer_list<Span> spans, FaultKind overrun,
               const Run& run) {
  bool reported = false, refuse = false;
  for (const Span& span : spans) {
    const auto faulty = call.cuda.checker.check_range(call.name, span.address, span.bytes, overrun);
    reported |= faulty.has_value();
    // The driver would have refused it but for igt's padding. Of blocks it knows nothing.
    refuse |= faulty && !is_block(faulty->memory);
  }
  const CUresult result = refuse ? CUDA_ERROR_INVALID_VALUE : run();
  if (result == CUDA_ERROR_INVALID_VALUE && !reported) {
    for (const Span& span : spans) explain_span(call, span, overrun);
  }
  return result;
}

CUresult touch_box(const Call& call, const CUDA_MEMCPY2D* box, const Run& run) {
  if (box == nullptr) return run();
  const CUDA_MEMCPY2D& b = *box;
  return touch_sides(call,
                     {b.srcMemoryType, address_of(b.srcMemoryType, b.srcHost, b.srcDevice),
                      b.srcArray, b.srcXInBytes, b.srcY, 0, b.srcPitch, 0},
                     {b.dstMemoryType, address_of(b.dstMemoryType, b.dstHost, b.dstDevice),
                      b.dstArray, b.dstXInBytes, b.dstY, 0, b.dstPitch, 0},
                     {b.WidthInBytes, b.Height, 1}, run);
}

CUresult touch_box(const Call& call, const CUDA_MEMCPY3D* box, const Run& run) {
  return touch_volume(call, box, run);
}

CUresult touch_box(const Call& call, const CUDA_MEMCPY3D_PEER* box, const Run& run) {
  return touch_volume(call, box, run);
}

// Kernels' texture reads are not checked, so the memory that a texture stands for is.
CUresult create_texture(const Call& call, CUtexObject* out, const CUDA_RESOURCE_DESC* resource,
                        const void* texture, const void* view) {
  Checker& checker = call.cuda.checker;
  if (resource != nullptr && resource->resType == CU_RESOURCE_TYPE_LINEAR) {
    checker.check_range(call.name, resource->res.linear.devPtr, resource->res.linear.sizeInBytes,
                        FaultKind::kAccess);
  } else if (resource != nullptr && resource->resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& rows = resource->res.pitch2D;
    const Side side{CU_MEMORYTYPE_DEVICE, rows.devPtr, nullptr, 0, 0, 0, rows.pitchInBytes, 0};
    const Span span =
        span_of(side, {rows.width * element_bytes(rows.format, rows.numChannels), rows.height, 1});
    checker.check_range(call.name, span.address, span.bytes, FaultKind::kAccess);
  }
  return call(out, resource, texture, view);
}

}  // namespace igt::mem::hooks
