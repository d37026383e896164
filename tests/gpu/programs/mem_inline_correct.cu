// Correct programs that rewriting their kernels could disturb. Each prints all that it can see.
#include <cooperative_groups.h>
#include <cuda/atomic>

#include <thread>
#include <vector>

#include "mem_cases.h"

__device__ unsigned total = 5;
__device__ unsigned* total_by_pointer = &total;
__managed__ unsigned managed_total;
__constant__ float factors[4];

__global__ void use_variables(int which) {
  __shared__ unsigned sum;
  sum = static_cast<unsigned>(factors[which]);
  *total_by_pointer += sum;
  managed_total += total;
  printf("%s %u\n", which == 1 ? "one" : "other", total);
}

// ptxas fuses these products and sums, but only inside one basic block.
__global__ void round_often(float* out, const float* in, const int* order, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = in[i] * 1.0001F;
  for (int k = 0; k < count; ++k) {
    const float product = sum * in[(i + k) % count];
    out[i] = product;
    sum = product * 0.37F + in[order[(i + k) % count]] / (1.5F + __expf(-sum));
  }
  out[i] = sum;
}

__global__ void use_much_shared(unsigned* out, int words) {
  extern __shared__ unsigned tile[];
  for (int i = threadIdx.x; i < words; i += blockDim.x) tile[i] = i;
  __syncthreads();
  atomicAdd(out, tile[words - 1 - threadIdx.x]);
}

// It has all the registers that a block of 1,024 threads may have.
__global__ void __launch_bounds__(1024) use_many_registers(float* data, int rounds) {
  float own[52];
  for (int i = 0; i < 52; ++i) own[i] = data[i * 1024 + threadIdx.x];
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < 52; ++i) own[i] += own[(i + 7) % 52] * data[(round + i) % 1024];
  }
  __syncthreads();
  for (int i = 0; i < 52; ++i) data[i * 1024 + threadIdx.x] = own[i];
}

__global__ void meet(unsigned* counts) {
  atomicAdd(counts, 1);
  cooperative_groups::this_grid().sync();
  atomicAdd(counts + 1, counts[0] == gridDim.x * blockDim.x ? 1 : 0);
}

// No argument is simply the start of the array that it leads to.
__global__ void use_odd_pointers(unsigned* end, unsigned* before, uintptr_t as_number,
                                 unsigned* from, unsigned* to) {
  end[-1 - static_cast<int>(threadIdx.x)] += 1;
  before[1000 + threadIdx.x] += 2;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  reinterpret_cast<unsigned*>(as_number)[threadIdx.x] += 8;
  for (unsigned* each = from + threadIdx.x; each < from + 64; each += blockDim.x)
    each[to - from] += *each;
}

__global__ void fill_slab(unsigned* before, unsigned first) {
  before[first + threadIdx.x] = first + threadIdx.x;
}

__global__ void count_in_bytes(unsigned char* counts, unsigned count) {
#if __CUDA_ARCH__ >= 700
  cuda::atomic_ref<unsigned char, cuda::thread_scope_device>(counts[threadIdx.x % count])++;
#endif
}

__device__ __noinline__ unsigned sum_below(const unsigned* data, int count) {
  return count == 0 ? 0 : data[count - 1] * 3 + 5 * sum_below(data, count - 1);
}

__device__ __noinline__ unsigned first_of(const unsigned* data, int /*count*/) { return *data; }

__global__ void recurse(unsigned* data) {
  const unsigned own[3]{data[1] + 1, data[2] + 2, 3};
  data[0] = sum_below(data + 1, 5) + sum_below(own, 3);
}

__global__ void call_by_pointer(unsigned* data, int which) {
  unsigned (*volatile chosen)(const unsigned*, int) = which == 0 ? first_of : sum_below;
  data[1] = chosen(data, 4);
}

__global__ void add_to_each(unsigned** table, unsigned value) {
  table[blockIdx.x][threadIdx.x] += value;
}

__global__ void hold_until(const volatile unsigned* flag) {
  while (*flag == 0) {
  }
}

__global__ void release(volatile unsigned* flag) { *flag = 1; }

namespace {

template <class Element>
Element* filled(size_t count, Element (*value)(size_t)) {
  std::vector<Element> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = value(i);
  Element* data = allocate<Element>(count);
  check(cudaMemcpy(data, values.data(), count * sizeof(Element), cudaMemcpyHostToDevice));
  return data;
}

unsigned* zeros(size_t count) {
  return filled<unsigned>(count, [](size_t) { return 0U; });
}

float fraction(size_t i) { return static_cast<float>(i * 7919 % 1000) / 1700 - 0.25F; }

void print_and_free(void* data, size_t words) {
  show(cudaDeviceSynchronize());
  std::vector<unsigned> all(words);
  check(cudaMemcpy(all.data(), data, words * sizeof(unsigned), cudaMemcpyDeviceToHost));
  unsigned hash = 0;
  for (const unsigned word : all) hash = hash * 1'000'003 + word;
  std::printf("%x\n", hash);
  check(cudaFree(data));
}

}  // namespace

CASE(correct_module_variables) {
  for (const float factor : {3.F, 11.F}) {
    check(cudaMemcpyToSymbol(factors, &factor, sizeof factor, sizeof factor));
    use_variables<<<1, 1>>>(1);
    show(cudaDeviceSynchronize());
  }
  unsigned seen = 0;
  check(cudaMemcpyFromSymbol(&seen, total, sizeof seen));
  std::printf("%u %u\n", seen, managed_total);
}

CASE(correct_rounding) {
  float *in = filled(4096, fraction), *out = allocate<float>(4096);
  int* order = filled<int>(4096, [](size_t i) { return static_cast<int>(i * 31 % 4096); });
  round_often<<<16, 256>>>(out, in, order, 4096);
  print_and_free(out, 4096);
  cudaFree(in);
  cudaFree(order);
}

CASE(correct_attributes) {
  unsigned* out = zeros(1);
  for (const int bytes : {32 << 10, 60 << 10}) {
    use_much_shared<<<1, 256, bytes>>>(out, bytes / 4);
    show(cudaGetLastError());
  }
  check(
      cudaFuncSetAttribute(use_much_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 60 << 10));
  use_much_shared<<<1, 256, 60 << 10>>>(out, 15 << 10);
  use_much_shared<<<1, 2048, 60 << 10>>>(out, 15 << 10);
  show(cudaGetLastError());
  print_and_free(out, 1);
  float* data = filled(size_t{52} * 1024, fraction);
  use_many_registers<<<1, 1024>>>(data, 3);
  print_and_free(data, size_t{52} * 1024);
  cudaFuncAttributes seen{};
  check(cudaFuncGetAttributes(&seen, use_many_registers));
  std::printf("%d %d %zu\n", seen.numRegs, seen.maxThreadsPerBlock, seen.localSizeBytes);
}

CASE(correct_full_cooperation) {
  int blocks = 0, processors = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, meet, 256, 0));
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  unsigned* counts = zeros(2);
  void* arguments[]{&counts};
  show(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(meet), blocks * processors, 256,
                                   arguments));
  print_and_free(counts, 2);
}

CASE(correct_odd_pointers) {
  unsigned *first = zeros(128), *second = zeros(128);
  use_odd_pointers<<<1, 32>>>(first + 128, second - 1000, reinterpret_cast<uintptr_t>(first), first,
                              second);
  for (unsigned* each : {first, second}) print_and_free(each, 128);
}

// Each slab is indexed as a part of the whole, from a pointer that lies in an earlier one.
CASE(correct_slabs) {
  const std::vector<unsigned*> slabs{zeros(1024), zeros(1024), zeros(1024), zeros(1024)};
  for (size_t i = 0; i < slabs.size(); ++i) fill_slab<<<1, 1024>>>(slabs[i] - i * 1024, i * 1024);
  for (unsigned* each : slabs) print_and_free(each, 1024);
}

CASE(correct_byte_atomics) {
  auto* counts = filled<unsigned char>(7, [](size_t) -> unsigned char { return 0; });
  count_in_bytes<<<1, 70>>>(counts, 7);
  print_and_free(counts, 1);
}

CASE(correct_calls) {
  auto* data = filled<unsigned>(8, [](size_t i) { return static_cast<unsigned>(i); });
  recurse<<<1, 1>>>(data);
  call_by_pointer<<<1, 1>>>(data, 1);
  print_and_free(data, 8);
}

// Each allocates while the kernels of the others look pointers up.
CASE(correct_threads) {
  std::vector<unsigned*> sums(12);
  std::vector<std::thread> threads;
  for (unsigned*& sum : sums) {
    threads.emplace_back([&sum] {
      sum = zeros(32);
      unsigned** table = allocate<unsigned*>(2);
      for (unsigned round = 0; round < 50; ++round) {
        unsigned* both[]{sum, nullptr};
        check(cudaMallocAsync(&both[1], 128, cudaStreamPerThread));
        check(cudaMemcpyAsync(table, both, sizeof both, cudaMemcpyDefault, cudaStreamPerThread));
        add_to_each<<<2, 32, 0, cudaStreamPerThread>>>(table, round);
        check(cudaFreeAsync(both[1], cudaStreamPerThread));
      }
      check(cudaStreamSynchronize(cudaStreamPerThread));
      check(cudaFree(table));
    });
  }
  for (std::thread& each : threads) each.join();
  for (unsigned* each : sums) print_and_free(each, 32);
}

// Loading a module waits for the first kernel, which waits for the second.
CASE(correct_kernels_that_wait) {
  cudaFuncAttributes loaded{};
  check(cudaFuncGetAttributes(&loaded, release));
  unsigned* flag = zeros(1);
  cudaStream_t streams[2]{};
  for (cudaStream_t& each : streams) check(cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking));
  hold_until<<<1, 1, 0, streams[0]>>>(flag);
  release<<<1, 1, 0, streams[1]>>>(flag);
  print_and_free(flag, 1);
}

CASE(correct_view_of_graph) {
  unsigned* counts = zeros(1);
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t runnable = nullptr;
  void* arguments[]{&counts};
  cudaKernelNodeParams kernel{reinterpret_cast<void*>(release), 1, 1, 0, arguments, nullptr},
      seen{};
  check(cudaGraphCreate(&graph, 0));
  check(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  check(cudaGraphInstantiate(&runnable, graph, 0));
  check(cudaGraphKernelNodeGetParams(node, &seen));
  std::printf("%d %d\n", seen.func == kernel.func,
              *static_cast<unsigned**>(seen.kernelParams[0]) == counts);
  check(cudaGraphDestroy(graph));
  check(cudaGraphLaunch(runnable, nullptr));
  print_and_free(counts, 1);
  check(cudaGraphExecDestroy(runnable));
}
