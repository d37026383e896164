#include "collect/check/cuda/touched.h"

#include "collect/check/cuda/array_sizes.h"
#include "collect/cuda/driver.h"

namespace igt::mem {

uint64_t bytes_spanned(const Extent& extent, uint64_t pitch, uint64_t rows_in_layer) {
  if (extent[0] == 0 || extent[1] == 0 || extent[2] == 0) return 0;
  return ((extent[2] - 1) * rows_in_layer + extent[1] - 1) * pitch + extent[0];
}

namespace touched {
namespace {

// One side of a copy of rows.
struct Side {
  CUmemorytype type;
  const void* host;
  Pointer device;
  CUarray array;
  Extent start;
  uint64_t pitch, rows_in_layer;
};

void add(const Side& side, const Extent& extent, bool is_written, Touched& all) {
  if (side.type == CU_MEMORYTYPE_ARRAY)
    return all.arrays.push_back({side.array, side.start, extent});
  const uint64_t address =
      side.type == CU_MEMORYTYPE_HOST ? reinterpret_cast<uint64_t>(side.host) : side.device;
  const auto [x, y, z] = side.start;
  all.spans.push_back({address + (z * side.rows_in_layer + y) * side.pitch + x,
                       bytes_spanned(extent, side.pitch, side.rows_in_layer), is_written,
                       extent[1] * extent[2] > 1 ? extent[0] : 0, side.pitch});
}

Touched between(const Side& from, const Side& to, const Extent& extent) {
  Touched all;
  add(from, extent, false, all);
  add(to, extent, true, all);
  return all;
}

template <class Box>
Touched volume(const Box& b) {
  return between({b.srcMemoryType, b.srcHost, b.srcDevice, b.srcArray,
                  Extent{b.srcXInBytes, b.srcY, b.srcZ}, b.srcPitch, b.srcHeight},
                 {b.dstMemoryType, b.dstHost, b.dstDevice, b.dstArray,
                  Extent{b.dstXInBytes, b.dstY, b.dstZ}, b.dstPitch, b.dstHeight},
                 {b.WidthInBytes, b.Height, b.Depth});
}

CUarray array_of(const BatchOperand& operand) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return operand.type == BatchOperand::kArray ? reinterpret_cast<CUarray>(operand.address)
                                              : nullptr;
}

// An element is a byte, unless one side is an array.
uint64_t element_bytes_of(const BatchCopy& copy) {
  CUarray array = array_of(copy.from) != nullptr ? array_of(copy.from) : array_of(copy.to);
  CUDA_ARRAY3D_DESCRIPTOR shape{0, 0, 0, CU_AD_FORMAT_FLOAT, 0, 0};
  const bool is_known = array != nullptr && driver().array_shape(&shape, array) == CUDA_SUCCESS;
  return is_known ? element_bytes(shape.Format, shape.NumChannels) : 1;
}

void add(const BatchCopy& copy, Touched& all) {
  const uint64_t element = element_bytes_of(copy);
  for (const bool is_written : {false, true}) {
    const BatchOperand& operand = is_written ? copy.to : copy.from;
    const auto [first, second, third] = operand.numbers;
    const Side side = array_of(operand) != nullptr
                          ? Side{CU_MEMORYTYPE_ARRAY,
                                 nullptr,
                                 0,
                                 array_of(operand),
                                 Extent{first * element, second, third},
                                 0,
                                 0}
                          : Side{CU_MEMORYTYPE_DEVICE,
                                 nullptr,
                                 operand.address,
                                 nullptr,
                                 Extent{},
                                 (first != 0 ? first : copy.extent[0]) * element,
                                 second != 0 ? second : copy.extent[1]};
    add(side, {copy.extent[0] * element, copy.extent[1], copy.extent[2]}, is_written, all);
  }
}

ArrayPart row_of(CUarray array, size_t offset, size_t bytes) {
  return {array, {offset, 0, 0}, {bytes, 1, 1}};
}

}  // namespace

Touched copy(Pointer to, Pointer from, size_t bytes) {
  return {FaultKind::kCopy, {{to, bytes, true}, {from, bytes}}};
}

Touched copy_to_peer(Pointer to, CUcontext /*to_context*/, Pointer from, CUcontext /*from_context*/,
                     size_t bytes) {
  return copy(to, from, bytes);
}

Touched copy_to_array(CUarray to, size_t offset, Pointer from, size_t bytes) {
  return {FaultKind::kCopy, {{from, bytes}}, {row_of(to, offset, bytes)}};
}

Touched copy_from_array(Pointer to, CUarray from, size_t offset, size_t bytes) {
  return {FaultKind::kCopy, {{to, bytes, true}}, {row_of(from, offset, bytes)}};
}

Touched copy_between_arrays(CUarray to, size_t to_offset, CUarray from, size_t from_offset,
                            size_t bytes) {
  return {FaultKind::kCopy, {}, {row_of(to, to_offset, bytes), row_of(from, from_offset, bytes)}};
}

Touched ranges(const Pointer* addresses, const size_t* bytes, size_t count) {
  Touched all{FaultKind::kAccess};
  for (size_t i = 0; addresses != nullptr && bytes != nullptr && i < count; ++i)
    all.spans.push_back({addresses[i], bytes[i]});
  return all;
}

Touched copy_batch(const Pointer* to, const Pointer* from, const size_t* bytes, size_t count) {
  Touched all{FaultKind::kCopy, ranges(to, bytes, count).spans};
  for (Span& span : all.spans) span.is_written = true;
  for (const Span& span : ranges(from, bytes, count).spans) all.spans.push_back(span);
  return all;
}

Touched copy_boxes(size_t count, const BatchCopy* copies) {
  Touched all;
  for (size_t i = 0; copies != nullptr && i < count; ++i) add(copies[i], all);
  return all;
}

Touched decompress(const Decompression* jobs, size_t count) {
  Touched all;
  for (size_t i = 0; jobs != nullptr && i < count; ++i) {
    all.spans.insert(all.spans.end(), {{jobs[i].from, jobs[i].from_bytes},
                                       {jobs[i].to, jobs[i].to_bytes, true},
                                       {jobs[i].written_bytes_at, sizeof(uint32_t), true}});
  }
  return all;
}

Touched values(CUstream /*stream*/, unsigned count, const CUstreamBatchMemOpParams* operations) {
  Touched all{FaultKind::kAccess};
  for (unsigned i = 0; operations != nullptr && i < count; ++i) {
    const CUstreamBatchMemOpParams& each = operations[i];
    switch (each.operation) {
      case CU_STREAM_MEM_OP_WAIT_VALUE_32: all.spans.push_back({each.waitValue.address, 4}); break;
      case CU_STREAM_MEM_OP_WAIT_VALUE_64: all.spans.push_back({each.waitValue.address, 8}); break;
      case CU_STREAM_MEM_OP_WRITE_VALUE_32:
        all.spans.push_back({each.writeValue.address, 4, true});
        break;
      case CU_STREAM_MEM_OP_WRITE_VALUE_64:
        all.spans.push_back({each.writeValue.address, 8, true});
        break;
      default: break;
    }
  }
  return all;
}

Touched by(const CUDA_MEMCPY2D& box) {
  const auto& b = box;
  return between({b.srcMemoryType, b.srcHost, b.srcDevice, b.srcArray,
                  Extent{b.srcXInBytes, b.srcY, 0}, b.srcPitch, 0},
                 {b.dstMemoryType, b.dstHost, b.dstDevice, b.dstArray,
                  Extent{b.dstXInBytes, b.dstY, 0}, b.dstPitch, 0},
                 {b.WidthInBytes, b.Height, 1});
}

Touched by(const CUDA_MEMCPY3D& box) { return volume(box); }
Touched by(const CUDA_MEMCPY3D_PEER& box) { return volume(box); }
Touched by(const BatchCopy& copy) { return copy_boxes(1, &copy); }

Touched by(const CUDA_MEMSET_NODE_PARAMS& fill) {
  const Extent extent{fill.width * fill.elementSize, fill.height, 1};
  return {FaultKind::kMemset, {{fill.dst, bytes_spanned(extent, fill.pitch, 0), true}}};
}

Touched by(const CUDA_BATCH_MEM_OP_NODE_PARAMS& node) {
  return values(nullptr, node.count, node.paramArray);
}

Touched by(const AnyNode& node) {
  switch (node.type) {
    case CU_GRAPH_NODE_TYPE_MEMCPY: return by(node.copy.box);
    case CU_GRAPH_NODE_TYPE_MEMSET: return by(node.fill);
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: return by(node.values);
    default: return {};
  }
}

}  // namespace touched
}  // namespace igt::mem
