// The rarer ways to copy or fill. Each is given 4 bytes too many, or freed memory.
#include <utility>

#include "mem_cases.h"

namespace {

constexpr size_t kBytes = 4000;

struct Pair {
  char* large = allocate<char>(2 * kBytes);
  char* small = allocate<char>(kBytes);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;

  Pair() {
    check(cudaStreamCreate(&stream));
    check(cudaGraphCreate(&graph, 0));
  }
  Pair(const Pair&) = delete;
  Pair& operator=(const Pair&) = delete;
  ~Pair() {
    check(cudaDeviceSynchronize());
    check(cudaFree(large));
    check(cudaFree(small));
  }

  cudaError_t add_copy(size_t bytes) {
    return cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, small, large, bytes,
                                    cudaMemcpyDeviceToDevice);
  }
  cudaGraphExec_t instantiate() const {
    cudaGraphExec_t runnable = nullptr;
    check(cudaGraphInstantiate(&runnable, graph, 0));
    return runnable;
  }
  CUdeviceptr address() const { return reinterpret_cast<CUdeviceptr>(small); }
};

}  // namespace

static void show(CUresult result) { std::printf("%d\n", result); }

CASE(node_copies_too_much) {
  Pair pair;
  show(pair.add_copy(kBytes + 4));
}

CASE(node_is_updated_to_too_much) {
  Pair pair;
  check(pair.add_copy(kBytes));
  show(cudaGraphExecMemcpyNodeSetParams1D(pair.instantiate(), pair.node, pair.small, pair.large,
                                          kBytes + 4, cudaMemcpyDeviceToDevice));
}

CASE(node_fills_too_much) {
  Pair pair;
  cudaGraphNodeParams fill{cudaGraphNodeTypeMemset};
  fill.memset = {pair.small, 0, 0, 4, kBytes / 4 + 1, 1};
#if CUDART_VERSION >= 13000
  show(cudaGraphAddNode(&pair.node, pair.graph, nullptr, nullptr, 0, &fill));
#else
  show(cudaGraphAddNode(&pair.node, pair.graph, nullptr, 0, &fill));
#endif
}

CASE(node_fills_freed) {
  Pair pair;
  const cudaMemsetParams fill{pair.small + 8, 0, 0, 4, 1, 1};
  check(cudaFree(std::exchange(pair.small, nullptr)));
  show(cudaGraphAddMemsetNode(&pair.node, pair.graph, nullptr, 0, &fill));
}

CASE(graph_outlives_its_memory) {
  Pair pair;
  check(pair.add_copy(kBytes));
  cudaGraphExec_t runnable = pair.instantiate();
  check(cudaFree(std::exchange(pair.small, nullptr)));
  show(cudaGraphLaunch(runnable, pair.stream));
}

CASE(array_takes_too_much) {
  const Pair pair;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaArray_t array = nullptr;
  check(cudaMallocArray(&array, &format, 2000));
  show(DRIVER(cuMemcpyDtoA)(reinterpret_cast<CUarray>(array), 0, pair.address(), kBytes + 4));
  check(cudaFreeArray(array));
}

CASE(value_is_written_after) {
  const Pair pair;
  show(DRIVER(cuStreamWriteValue32)(pair.stream, pair.address() + kBytes, 1, 0));
}

CASE(prefetch_too_much) {
  void* data = nullptr;
  check(cudaMallocManaged(&data, kBytes));
  const CUmemLocation device{CU_MEM_LOCATION_TYPE_DEVICE, 0};
  show(DRIVER(cuMemPrefetchAsync_v2)(reinterpret_cast<CUdeviceptr>(data), kBytes + 4, device, 0,
                                     nullptr));
  check(cudaFree(data));
}

CASE(correct_attachment) {
  const Pair pair;
  void* data = nullptr;
  check(cudaMallocManaged(&data, kBytes));
  show(cudaStreamAttachMemAsync(pair.stream, data, kBytes));
  show(cudaStreamAttachMemAsync(pair.stream, data, kBytes - 4));
  check(cudaFree(data));
}

#if CUDART_VERSION >= 13000
CASE(batch_copies_too_much) {
  const Pair pair;
  void* const to[] = {pair.large + kBytes + 4, pair.small};
  const void* const from[] = {pair.large, pair.large};
  const size_t bytes[] = {8, kBytes + 4};
  cudaMemcpyAttributes how{};
  how.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  size_t first = 0;
  show(cudaMemcpyBatchAsync(to, from, bytes, 2, &how, &first, 1, pair.stream));
}

CASE(batch_of_boxes_copies_too_much) {
  const Pair pair;
  cudaMemcpy3DBatchOp copy{};
  copy.src.type = copy.dst.type = cudaMemcpyOperandTypePointer;
  copy.src.op.ptr.ptr = pair.large;
  copy.dst.op.ptr.ptr = pair.small;
  copy.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  copy.extent = {100, 8, 5};
  check(cudaMemcpy3DBatchAsync(1, &copy, 0, pair.stream));
  copy.dst.op.ptr.rowLength = 101;
  show(cudaMemcpy3DBatchAsync(1, &copy, 0, pair.stream));
}
#endif
