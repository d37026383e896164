// cuda_mem_cases CASE... uses CUDA's memory, wrongly or rightly.
#pragma once

#include "cases.h"
#include "named_cases.h"

template <class Element = int>
Element* allocate(size_t count) {
  Element* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(Element)));
  return data;
}

// Prints what the program is told, and goes on whatever that is.
inline void show(cudaError_t result) {
  std::printf("%s\n", cudaGetErrorName(result));
  cudaGetLastError();
}

inline void wait_and_free(void* data) {
  show(cudaDeviceSynchronize());
  cudaFree(data);
}

#define KERNEL_CASE(name, ...) \
  CASE(name) {                 \
    __VA_ARGS__;               \
    wait_and_free(nullptr);    \
  }

// 2 MiB of the virtual memory API, with nothing after it.
struct Mapping {
  static constexpr size_t kBytes = 2 << 20;

  Mapping() {
    check(cudaFree(nullptr));
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle = 0;
    check(DRIVER(cuMemAddressReserve)(&address, 2 * kBytes, 0, 0, 0));
    check(DRIVER(cuMemCreate)(&handle, kBytes, &properties, 0));
    check(DRIVER(cuMemMap)(address, kBytes, 0, handle, 0));
    check(DRIVER(cuMemRelease)(handle));
    check(DRIVER(cuMemSetAccess)(address, kBytes, &access, 1));
  }

  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  int* data() const { return reinterpret_cast<int*>(address); }
  void unmap() const { DRIVER(cuMemUnmap)(address, kBytes); }

  CUdeviceptr address = 0;
};

// Runs what `launch(stream)` launches, as a graph.
template <class Launch>
void run_as_graph(int times, Launch launch) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  launch(stream);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&runnable, graph, 0));
  for (int i = 0; i < times; ++i) check(cudaGraphLaunch(runnable, stream));
  show(cudaStreamSynchronize(stream));
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

inline cudaArray_t square_array(size_t side) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaArray_t array = nullptr;
  check(cudaMallocArray(&array, &format, side, side));
  return array;
}

inline cudaError_t make_texture(cudaTextureObject_t* texture, int* data, size_t count) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {data, cudaCreateChannelDesc<int>(), count * sizeof(int)};
  const cudaTextureDesc reading{};
  return cudaCreateTextureObject(texture, &resource, &reading, nullptr);
}
