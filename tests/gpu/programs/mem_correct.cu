// Correct uses of CUDA's memory. Each prints what it sees, which igt must not change.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <numeric>
#include <thread>
#include <vector>

#include "mem_cases.h"

namespace groups = cooperative_groups;

namespace {

constexpr int kCount = 1000;

__constant__ int factors[4] = {1, 2, 3, 4};
__device__ int counted[kCount];
__managed__ int managed_total;

struct Padded {
  alignas(16) int values[3];
};

__global__ void count_up(int* data) {
  for (int i = threadIdx.x; i < kCount; i += blockDim.x) data[i] = i;
}

__device__ __noinline__ int first_of(const int* values) { return values[0]; }

__global__ void use_variables(int* data, const __grid_constant__ Padded given) {
  const int i = threadIdx.x;
  int own[4] = {i, i, i, i};
  counted[i] = factors[i % 4] + "literal"[i % 7];
  data[i] = counted[i] + first_of(&factors[i % 4]) + first_of(&given.values[i % 3]) +
            first_of(&own[i % 4]);
  atomicAdd(&managed_total, 1);
  if (i == 0) printf("%s %d\n", "from the kernel", data[0]);
}

__global__ void reverse(int* data) {
  __shared__ int offset;
  extern __shared__ int tile[];
  offset = 1;
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x] + offset;
}

__global__ void sum_together(int* data) {
  const auto tile = groups::tiled_partition<128>(groups::this_thread_block());
  const int sum = groups::reduce(tile, data[threadIdx.x], groups::plus<int>());
  groups::this_grid().sync();
  if (threadIdx.x == 0) data[blockIdx.x] = sum;
}

__global__ void use_heap(int* data) {
  const int count = 1 + threadIdx.x * 5;
  auto* block = static_cast<volatile int*>(malloc(count * sizeof(int)));
  for (int i = 0; i < count; ++i) block[i] = i;
  data[threadIdx.x] = block[count - 1];
  free(const_cast<int*>(block));
}

__global__ void use_texture(int* data, cudaTextureObject_t texture) {
  data[threadIdx.x] = tex1Dfetch<int>(texture, threadIdx.x);
}

// Has counted up, and prints its sum at the end of its scope.
struct Numbers {
  Numbers() { count_up<<<1, 256>>>(data); }
  Numbers(const Numbers&) = delete;
  Numbers& operator=(const Numbers&) = delete;
  ~Numbers() {
    std::vector<int> host(kCount);
    check(cudaMemcpy(host.data(), data, sizeof(int) * kCount, cudaMemcpyDeviceToHost));
    std::printf("sum %d\n", std::accumulate(host.begin(), host.end(), 0));
    check(cudaFree(data));
  }
  int* data = allocate(kCount);
};

}  // namespace

CASE(correct_variables) {
  const Numbers numbers;
  use_variables<<<1, 64>>>(numbers.data, {{1, 2, 3}});
  finish();
  std::printf("%d\n", managed_total);
}

CASE(correct_shared) {
  const Numbers numbers;
  reverse<<<1, 250, 1000>>>(numbers.data);
  int* data = numbers.data;
  void* parameter = &data;
  check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(sum_together), 4, 256, &parameter));
}

CASE(correct_heap) {
  const Numbers numbers;
  for (int i = 0; i < 3; ++i) use_heap<<<1, 256>>>(numbers.data);
}

CASE(correct_graph) {
  const Numbers numbers;
  finish();
  run_as_graph(3, [&](cudaStream_t stream) {
    int* brief = nullptr;
    check(cudaMallocAsync(&brief, sizeof(int) * kCount, stream));
    count_up<<<1, 256, 0, stream>>>(brief);
    reverse<<<1, 250, 1000, stream>>>(numbers.data);
    check(cudaFreeAsync(brief, stream));
  });
}

CASE(correct_texture) {
  const Numbers from, to;
  cudaTextureObject_t texture = 0;
  check(make_texture(&texture, from.data, kCount));
  use_texture<<<1, 256>>>(to.data, texture);
  finish();
  check(cudaDestroyTextureObject(texture));
  check(cudaFreeArray(square_array(8)));
}

CASE(correct_host_and_mapped) {
  std::vector<int> host(kCount);
  int* on_device = nullptr;
  check(cudaHostRegister(host.data(), sizeof(int) * kCount, cudaHostRegisterMapped));
  check(cudaHostGetDevicePointer(&on_device, host.data(), 0));
  count_up<<<1, 256>>>(on_device);
  const Mapping mapping;
  count_up<<<1, 256>>>(mapping.data());
  finish();
  mapping.unmap();
  check(cudaHostUnregister(host.data()));
  std::printf("%d\n", host.back());
}

CASE(correct_streams) {
  std::vector<std::thread> threads;
  for (int each = 0; each < 4; ++each) {
    threads.emplace_back([] {
      cudaStream_t stream = nullptr;
      check(cudaStreamCreate(&stream));
      for (int i = 0; i < 100; ++i) {
        int* data = nullptr;
        check(cudaMallocAsync(&data, sizeof(int) * (kCount + i), stream));
        count_up<<<1, 256, 0, stream>>>(data);
        check(cudaFreeAsync(data, stream));
      }
      check(cudaStreamSynchronize(stream));
      check(cudaStreamDestroy(stream));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

CASE(correct_queries) {
  const Numbers numbers;
  const auto address = reinterpret_cast<CUdeviceptr>(numbers.data);
  CUdeviceptr base = 0;
  size_t bytes = 0;
  check(DRIVER(cuMemGetAddressRange)(&base, &bytes, address + 8));
  std::printf("%d %zu, aligned %d\n", base == address, bytes, address % 512 == 0);
  check(DRIVER(cuPointerGetAttribute)(&bytes, CU_POINTER_ATTRIBUTE_RANGE_SIZE, address));
  std::printf("%zu\n", bytes);
}

CASE(correct_reset) {
  {
    const Numbers before;
  }
  check(cudaDeviceReset());
  const Numbers after;
}

CASE(share_with_child) {
  const Numbers numbers;
  finish();
  cudaIpcMemHandle_t handle;
  check(cudaIpcGetMemHandle(&handle, numbers.data));
  std::FILE* file = std::fopen("handle", "w");
  check(file == nullptr || std::fwrite(&handle, sizeof handle, 1, file) != 1 ||
        std::fclose(file) != 0);
  char self[] = "/proc/self/exe", name[] = "open_shared";
  char* words[] = {self, name, nullptr};
  pid_t child = 0;
  int status = 0;
  check(posix_spawn(&child, self, nullptr, nullptr, words, environ));
  waitpid(child, &status, 0);
  check(status);
}

CASE(open_shared) {
  cudaIpcMemHandle_t handle;
  std::FILE* file = std::fopen("handle", "r");
  check(file == nullptr || std::fread(&handle, sizeof handle, 1, file) != 1 ||
        std::fclose(file) != 0);
  void* data = nullptr;
  check(cudaIpcOpenMemHandle(&data, handle, cudaIpcMemLazyEnablePeerAccess));
  reverse<<<1, 250, 1000>>>(static_cast<int*>(data));
  finish();
  check(cudaIpcCloseMemHandle(data));
}
