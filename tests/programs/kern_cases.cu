// Kernels with known needs, for igt kern to read. Each can be launched with a large buffer of zeros
// as its first argument, and zeros for the rest.
#include <cuda_runtime.h>

#define KERNEL extern "C" __global__ void

__constant__ float table[64];

KERNEL plain(float* data, int count, char flag, double scale) {
  data[threadIdx.x] = static_cast<float>((count + flag) * scale);
}

namespace image {

template <int kFloats>
__global__ void tiled(float* data) {
  __shared__ float tile[kFloats];
  tile[threadIdx.x % kFloats] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[(threadIdx.x + 7) % kFloats];
}

template __global__ void tiled<1000>(float*);
template __global__ void tiled<10000>(float*);

}  // namespace image

extern __shared__ float sized_by_launch[];

KERNEL dynamic_only(float* data) {
  sized_by_launch[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = sized_by_launch[blockDim.x - 1 - threadIdx.x];
}

__device__ __noinline__ float through_both(float value) {
  __shared__ float fixed[16];
  fixed[threadIdx.x % 16] = sized_by_launch[threadIdx.x] = value;
  __syncthreads();
  return fixed[threadIdx.x % 3] + sized_by_launch[blockDim.x - 1 - threadIdx.x];
}

KERNEL static_and_dynamic(float* data) { data[threadIdx.x] = through_both(data[threadIdx.x]); }

KERNEL __launch_bounds__(128, 4) bounded(float* data) {
  data[threadIdx.x] = table[threadIdx.x % 64];
}

KERNEL stack_array(float* data, int index) {
  float array[100];
#pragma unroll 1
  for (int i = 0; i < 100; ++i) array[i] = data[i];
  data[0] = array[index];
}

#ifdef HUGE_STACK
KERNEL huge_stack(float* data, int index) {
  float array[140000];
#pragma unroll 1
  for (int i = 0; i < 140000; ++i) array[i] = data[i];
  data[0] = array[index];
}
#endif

// Keeps that many values live.
template <int kValues>
__device__ void churn(float* data, int rounds) {
  float values[kValues];
#pragma unroll
  for (int i = 0; i < kValues; ++i) values[i] = data[i * 1024 + threadIdx.x];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kValues; ++i) values[i] *= values[(i + 1) % kValues];
  }
#pragma unroll
  for (int i = 0; i < kValues; ++i) data[i * 1024 + threadIdx.x] = values[i];
}

#ifndef LIVE_VALUES
#define LIVE_VALUES 70
#endif

KERNEL hungry(float* data, int rounds) { churn<LIVE_VALUES>(data, rounds); }
KERNEL __launch_bounds__(1024, 1) spilling(float* data, int rounds) {
  churn<LIVE_VALUES>(data, rounds);
}

#ifdef SPILLING_CALLEE
__device__ __noinline__ void callee(float* data, int rounds) { churn<300>(data, rounds); }
KERNEL caller(float* data, int rounds) { callee(data, rounds); }
#endif

KERNEL many_barriers(float* data) {
  asm volatile("bar.sync 15;");
  data[threadIdx.x] = 1;
}

// NOLINTNEXTLINE(misc-no-recursion)
__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

KERNEL recursive(int* data) { data[0] = fibonacci(data[1]); }

#if (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700) && \
    __CUDACC_VER_MAJOR__ * 10 + __CUDACC_VER_MINOR__ > 120
struct Large {
  float values[2000];
};

KERNEL large_parameter(float* data, Large large) { data[0] = large.values[threadIdx.x]; }
#endif

#if defined(__NVCC__) && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900)
KERNEL __cluster_dims__(2, 1, 1) paired(float* data) { data[blockIdx.x] = 1; }
KERNEL __launch_bounds__(256, 1, 4) small_clusters(float* data) { data[blockIdx.x] = 1; }
#endif
