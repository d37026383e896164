// What each call of the driver is about to copy, fill or otherwise touch. Each function takes the
// call's first parameters, and host pointers travel as the numbers that they are.
#pragma once

#include <vector>

#include "collect/check/cuda/newer_layouts.h"
#include "format/mem_messages.h"

namespace igt::mem {

using Extent = std::array<uint64_t, 3>;  // the first in bytes

struct Span {
  uint64_t address, bytes;
  bool is_written = false;
  uint64_t row_bytes = 0, pitch = 0;  // where it is rows, which may have gaps between them
};

struct ArrayPart {
  CUarray array;
  Extent start, extent;
};

struct Touched {
  FaultKind overrun = FaultKind::kCopy;
  std::vector<Span> spans = {};
  std::vector<ArrayPart> arrays = {};
};

// From the first byte of a box to its last.
uint64_t bytes_spanned(const Extent& extent, uint64_t pitch, uint64_t rows_in_layer);

namespace touched {

using Pointer = CUdeviceptr;

Touched copy(Pointer to, Pointer from, size_t bytes);
Touched copy_to_peer(Pointer to, CUcontext to_context, Pointer from, CUcontext from_context,
                     size_t bytes);
Touched copy_to_array(CUarray to, size_t offset, Pointer from, size_t bytes);
Touched copy_from_array(Pointer to, CUarray from, size_t offset, size_t bytes);
Touched copy_between_arrays(CUarray to, size_t to_offset, CUarray from, size_t from_offset,
                            size_t bytes);
Touched copy_batch(const Pointer* to, const Pointer* from, const size_t* bytes, size_t count);
Touched copy_boxes(size_t count, const BatchCopy* copies);
Touched decompress(const Decompression* jobs, size_t count);

template <class Element>
Touched fill_rows(Pointer to, size_t pitch, Element /*value*/, size_t width, size_t height) {
  return {FaultKind::kMemset,
          {{to, bytes_spanned({width * sizeof(Element), height, 1}, pitch, 0), true,
            height > 1 ? width * sizeof(Element) : 0, pitch}}};
}

template <class Element>
Touched fill(Pointer to, Element value, size_t count) {
  return fill_rows(to, 0, value, count, 1);
}

// A stream writes it, or waits for it.
template <class Value>
Touched value(CUstream /*stream*/, Pointer address, Value /*value*/) {
  return {FaultKind::kAccess, {{address, sizeof(Value), true}}};
}
Touched values(CUstream stream, unsigned count, const CUstreamBatchMemOpParams* operations);

// Of managed memory: prefetches, advice and questions.
template <class... Leading>
Touched range(Leading... /*unused*/, Pointer address, size_t bytes) {
  return {FaultKind::kAccess, {{address, bytes}}};
}
Touched ranges(const Pointer* addresses, const size_t* bytes, size_t count);

Touched by(const CUDA_MEMCPY2D& box);
Touched by(const CUDA_MEMCPY3D& box);
Touched by(const CUDA_MEMCPY3D_PEER& box);
Touched by(const BatchCopy& copy);
Touched by(const CUDA_MEMSET_NODE_PARAMS& fill);
Touched by(const CUDA_BATCH_MEM_OP_NODE_PARAMS& node);
Touched by(const AnyNode& node);

// For a call that is given one of those.
template <class Description, class... Leading>
Touched described(Leading... /*unused*/, const Description* description) {
  return description != nullptr ? by(*description) : Touched();
}

// A node is added to a graph, changed in it, or updated in a graph that is instantiated.
template <class Node>
constexpr auto added = described<Node, CUgraphNode*, CUgraph, const CUgraphNode*, size_t>;
template <class Node>
constexpr auto changed = described<Node, CUgraphNode>;
template <class Node>
constexpr auto updated = described<Node, CUgraphExec, CUgraphNode>;

}  // namespace touched
}  // namespace igt::mem
