// Each kind of work that CUDA has.
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <fstream>
#include <thread>
#include <vector>

#include "cases.h"

namespace shapes {

template <class T, int Size>
__global__ void reverse(T* values) {
  __shared__ T fixed[Size];
  extern __shared__ char sized_at_launch[];
  const unsigned i = threadIdx.x + blockDim.x * threadIdx.y;
  fixed[i % Size] = values[i];
  sized_at_launch[i] = 1;
  __syncthreads();
  // Enough arithmetic for over 16 registers, the fewest that the device hands out.
  values[i] = pow(double{fixed[Size - 1 - i % Size]}, tan(double{values[0]})) + sized_at_launch[0];
}

}  // namespace shapes

extern "C" {
__global__ void first() {}
__global__ void second() {}
__global__ void spin(long long ns) { spin_for(ns); }
__global__ void touch(char* bytes, size_t count) {
  for (size_t i = threadIdx.x * size_t{4096}; i < count; i += blockDim.x * 4096) ++bytes[i];
}
__global__ void lets_next_start(long long ns) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  spin_for(ns);
}
}

namespace {

constexpr size_t kMiB = 1 << 20;

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

char* allocate(size_t bytes) {
  char* address = nullptr;
  check(cudaMalloc(&address, bytes));
  return address;
}

void basics(int) {
  check(cudaSetDevice(0));
  char* small = allocate(4 * kMiB);
  char* large = allocate(8 * kMiB);
  char* pinned = nullptr;
  check(cudaHostAlloc(&pinned, 2 * kMiB, 0));
  std::vector<char> pageable(kMiB);
  check(cudaMemset(small, 0, 4 * kMiB));
  check(cudaMemcpy(small, pageable.data(), kMiB, cudaMemcpyHostToDevice));
  check(cudaMemcpy(large, small, 3 * kMiB, cudaMemcpyDeviceToDevice));
  finish();

  cudaStream_t stream = new_stream();
  nvtxRangePushA("outer");
  for (int i = 0; i < 3; ++i) {
    shapes::reverse<float, 64><<<dim3(4, 3, 2), dim3(32, 2), 1000, stream>>>((float*)large);
  }
  nvtxRangePushA("内层");
  spin<<<1, 1>>>(2'000'000);
  nvtxRangePop();
  nvtxRangePop();
  nvtxMarkA("launched");
  check(cudaMemcpyAsync(pinned, large, 2 * kMiB, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  finish();

  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, shapes::reverse<float, 64>));
  std::printf("%d\n", attributes.numRegs);
  check(cudaFree(large));
  check(cudaFree(allocate(6 * kMiB)));
  check(cudaFree(small));
  check(cudaFreeHost(pinned));
}

CUfunction driver_function(const void* kernel) {
  cudaFunction_t function = nullptr;
  check(cudaGetFuncBySymbol(&function, kernel));
  return function;
}

void driver(int) {
  CUfunction function = driver_function((const void*)first);
  CUdeviceptr address = 0;
  const std::vector<char> host(kMiB);
  check(DRIVER(cuMemAlloc)(&address, kMiB));
  check(DRIVER(cuMemcpyHtoD)(address, host.data(), kMiB));
  check(DRIVER(cuLaunchKernel)(function, 5, 1, 1, 64, 1, 1, 0, nullptr, nullptr, nullptr));
  check(DRIVER(cuStreamSynchronize)(nullptr));
  check(DRIVER(cuMemFree)(address));
}

void bad_launches(int) {
  first<<<dim3(7, 2), 2048>>>();
  std::printf("%s\n", cudaGetErrorName(cudaGetLastError()));
  const cudaLaunchConfig_t config{3, 32, kMiB, nullptr, nullptr, 0};
  std::printf("%s\n", cudaGetErrorName(cudaLaunchKernelEx(&config, second)));
  std::printf("%d\n", DRIVER(cuLaunchKernel)(driver_function((const void*)second), 9, 1, 1, 4096, 1,
                                             1, 0, nullptr, nullptr, nullptr));
  void* address = nullptr;
  std::printf("%s\n", cudaGetErrorName(cudaMalloc(&address, size_t{1} << 50)));
  first<<<1, 1>>>();
  finish();
}

void managed(int) {
  char* bytes = nullptr;
  check(cudaMallocManaged(&bytes, 8 * kMiB));
  std::fill(bytes, bytes + 8 * kMiB, 1);
  touch<<<1, 256>>>(bytes, 8 * kMiB);
  finish();
  int sum = 0;
  for (size_t i = 0; i < 8 * kMiB; i += 4096) sum += bytes[i];
  std::printf("%d\n", sum);
  check(cudaFree(bytes));
}

template <class Fill>
cudaGraphExec_t capture(cudaStream_t stream, Fill fill) {
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  fill();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph));
  return executable;
}

void graph(int launches) {
  char* bytes = allocate(2 * kMiB);
  cudaStream_t stream = new_stream();
  cudaGraphExec_t executable = capture(stream, [&] {
    check(cudaMemsetAsync(bytes, 0, kMiB, stream));
    first<<<1, 1, 0, stream>>>();
    second<<<2, 1, 0, stream>>>();
    second<<<3, 1, 0, stream>>>();
  });
  nvtxRangePushA("replay");
  for (int i = 0; i < launches; ++i) check(cudaGraphLaunch(executable, stream));
  nvtxRangePop();
  finish();
}

// Prints its resident pages after each million kernels.
void graph_flood(int millions) {
  cudaStream_t stream = new_stream();
  cudaGraphExec_t executable = capture(stream, [&] {
    for (int i = 0; i < 1000; ++i) first<<<1, 1, 0, stream>>>();
  });
  for (int million = 0; million < millions; ++million) {
    for (int i = 0; i < 1000; ++i) check(cudaGraphLaunch(executable, stream));
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    std::printf("%ld\n", pages);
  }
  finish();
}

void overlap(int) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, 1, 0, new_stream(), &early, 1};
  cudaFuncAttributes loaded{};  // or loading the second kernel would wait for the first
  check(cudaFuncGetAttributes(&loaded, spin));
  lets_next_start<<<1, 1, 0, config.stream>>>(200'000'000);
  check(cudaLaunchKernelEx(&config, spin, 200'000'000));
  finish();
}

void threads(int launches) {
  std::vector<std::thread> all;
  for (int i = 0; i < 8; ++i) {
    all.emplace_back([=] {
      cudaStream_t stream = new_stream();
      nvtxRangePushA(("thread " + std::to_string(i)).c_str());
      for (int j = 0; j < launches; ++j) first<<<1, 1, 0, stream>>>();
      check(cudaStreamSynchronize(stream));
      nvtxRangePop();
    });
  }
  for (std::thread& thread : all) thread.join();
}

// Never more than 64 MiB at once, by each way of getting memory and of losing it.
void memory(int) {
  allocate(64 * kMiB);
  check(cudaDeviceReset());
  cudaStream_t stream = new_stream();
  for (int i = 0; i < 2; ++i) {
    void* pooled = nullptr;
    check(cudaMallocAsync(&pooled, 48 * kMiB, stream));
    check(cudaFreeAsync(pooled, stream));
    finish();
  }
  first<<<1, 1>>>();
  finish();
}

// 256 MiB at once, twice. The graph frees half of it, and the next launch or the program the rest.
void graph_memory(int) {
  cudaStream_t stream = new_stream();
  for (int round = 0; round < 2; ++round) {
    void *temporary = nullptr, *kept = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    check(cudaMallocAsync(&kept, 128 * kMiB, stream));
    check(cudaMallocAsync(&temporary, 128 * kMiB, stream));
    first<<<1, 1, 0, stream>>>();
    check(cudaFreeAsync(temporary, stream));
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&runnable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
    for (int i = 0; i < 3; ++i) check(cudaGraphLaunch(runnable, stream));
    check(cudaFreeAsync(kept, stream));
    finish();
    check(cudaGraphExecDestroy(runnable));
    check(cudaGraphDestroy(graph));
    check(cudaDeviceGraphMemTrim(0));
  }
}

// 96 MiB at once: a block counts while it is mapped, even after its release.
void virtual_memory(int) {
  finish();
  CUmemAllocationProp device{};
  device.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  device.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  constexpr size_t kBlock = 32 * kMiB;
  CUdeviceptr start = 0;
  check(DRIVER(cuMemAddressReserve)(&start, 3 * kBlock, 0, 0, 0));
  for (int round = 0; round < 2; ++round) {
    for (size_t i = 0; i < 3; ++i) {
      CUmemGenericAllocationHandle block = 0;
      check(DRIVER(cuMemCreate)(&block, kBlock, &device, 0));
      check(DRIVER(cuMemMap)(start + i * kBlock, kBlock, 0, block, 0));
      check(DRIVER(cuMemRelease)(block));
    }
    const CUmemAccessDesc access{device.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    check(DRIVER(cuMemSetAccess)(start, 3 * kBlock, &access, 1));
    check(DRIVER(cuMemUnmap)(start, 3 * kBlock));
  }
}

}  // namespace

Cases work_cases() {
  return {{"basics", basics},
          {"driver", driver},
          {"bad-launches", bad_launches},
          {"managed", managed},
          {"graph", graph},
          {"graph-flood", graph_flood},
          {"overlap", overlap},
          {"threads", threads},
          {"memory", memory},
          {"graph-memory", graph_memory},
          {"virtual-memory", virtual_memory}};
}
