// Structures that CUDA 12.0's headers lack, and that a later driver may be called with all the
// same.
#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace igt::mem {

// One side of a copy in a batch of three-dimensional ones. Its lengths count elements.
struct BatchOperand {
  static constexpr int kArray = 2;
  int type;
  uint64_t address;  // or the array
  // For an array, the place in it. Otherwise the length of a row and the height of a layer, each 0
  // where there is no gap.
  std::array<uint64_t, 3> numbers;
};

struct BatchCopy {
  BatchOperand from, to;
  std::array<uint64_t, 3> extent;
  int order;
  unsigned flags;
};

struct Decompression {
  uint64_t from_bytes, to_bytes, written_bytes_at, from, to;
  std::array<char, 24> rest;
};

struct AnyNode {
  struct Copy {
    int flags, reserved;
    CUcontext context;
    CUDA_MEMCPY3D box;
  };
  CUgraphNodeType type;
  std::array<int, 3> reserved;
  union {
    Copy copy;
    CUDA_MEMSET_NODE_PARAMS fill;
    CUDA_BATCH_MEM_OP_NODE_PARAMS values;
    CUDA_KERNEL_NODE_PARAMS_v2 kernel;
    std::array<int64_t, 30> all;
  };
};

#if CUDA_VERSION >= 12080
static_assert(BatchOperand::kArray == CU_MEMCPY_OPERAND_TYPE_ARRAY &&
              sizeof(BatchCopy) == sizeof(CUDA_MEMCPY3D_BATCH_OP) &&
              offsetof(BatchCopy, extent) == offsetof(CUDA_MEMCPY3D_BATCH_OP, extent));
static_assert(sizeof(Decompression) == sizeof(CUmemDecompressParams) &&
              offsetof(Decompression, to) == offsetof(CUmemDecompressParams, dst));
static_assert(sizeof(AnyNode) == sizeof(CUgraphNodeParams) &&
              offsetof(AnyNode, kernel.kern) == offsetof(CUgraphNodeParams, kernel.kern));
static_assert(offsetof(AnyNode, copy.box) == offsetof(CUgraphNodeParams, memcpy.copyParams) &&
              offsetof(AnyNode, fill.height) == offsetof(CUgraphNodeParams, memset.height) &&
              offsetof(AnyNode, values.paramArray) ==
                  offsetof(CUgraphNodeParams, memOp.paramArray));
#endif

}  // namespace igt::mem
