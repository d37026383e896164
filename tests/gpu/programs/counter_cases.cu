// Kernels whose counters are known, and programs that make them hard to read.
#include <igt/igt.h>
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <chrono>
#include <set>
#include <thread>

#include "cases.h"

constexpr int kThreads = 256;
constexpr size_t kCount = size_t{1} << 26;  // floats: 256 MiB, far more than any L2 cache holds

__device__ size_t place() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

extern "C" __global__ void triad(float4* a, const float4* b, const float4* c) {
  const float4 x = b[place()];
  const float4 y = c[place()];
  a[place()] = {x.x + 2 * y.x, x.y + 2 * y.y, x.z + 2 * y.z, x.w + 2 * y.w};
}

// It wants one field of a structure of four.
extern "C" __global__ void one_field(float* to, const float* from) {
  to[place()] = from[4 * place()];
}

extern "C" __global__ void arithmetic(float* values, int steps) {
  float a = values[place()];
  float b = a + 1;
#pragma unroll 16
  for (int i = 0; i < steps; ++i) {
    a = fmaf(a, 0.5F, 1);
    b = fmaf(b, 0.25F, 1);
  }
  values[place()] = a + b;
}

extern "C" __global__ void few_blocks(float* values) {
  spin_for(150'000);
  values[place()] = 1;
}

extern "C" __global__ void add_one(int* total) { atomicAdd(total, 1); }

constexpr int kLast = static_cast<int>(kCount - 1);
constexpr int kChaseLine = __LINE__ + 3;
extern "C" __global__ void chase(int* result, const int* links, int steps) {
  int at = static_cast<int>(place());
  for (int i = 0; i < steps; ++i) at = (links[at] + at * 33 + 4099) & kLast;
  result[place()] = at;
}

// Each execution shows the host a new value, and no restoring of memory can take that back.
__device__ void show_execution(volatile long long* sign) {
  *sign = clock64();
  __threadfence_system();
  spin_for(5'000'000);
}
extern "C" __global__ void watched(long long* sign) { show_execution(sign); }
extern "C" __global__ void ncclDevKernel_Watched(long long* sign) { show_execution(sign); }

namespace {

template <class T>
T* zeros(size_t count) {
  T* values = nullptr;
  check(cudaMalloc(&values, count * sizeof(T)));
  check(cudaMemset(values, 0, count * sizeof(T)));
  return values;
}

struct Arrays {
  float *a = zeros<float>(kCount), *b = zeros<float>(kCount), *c = zeros<float>(kCount);

  void run_triad(cudaStream_t stream = nullptr, size_t count = kCount) const {
    triad<<<count / 4 / kThreads, kThreads, 0, stream>>>(
        reinterpret_cast<float4*>(a), reinterpret_cast<float4*>(b), reinterpret_cast<float4*>(c));
  }
  void run_arithmetic(int steps, cudaStream_t stream = nullptr, int blocks = 8192) const {
    arithmetic<<<blocks, kThreads, 0, stream>>>(c, steps);
  }
};

void print_total(const int* total) {
  int value = 0;
  check(cudaMemcpy(&value, total, sizeof value, cudaMemcpyDeviceToHost));
  std::printf("%d\n", value);
}

void mix(int rounds) {
  const Arrays arrays;
  int* total = zeros<int>(1);
  for (int i = 0; i < rounds; ++i) {
    nvtxRangePushA("memory");
    arrays.run_triad();
    one_field<<<kCount / 4 / kThreads, kThreads>>>(arrays.a, arrays.b);
    nvtxRangePop();
    igt_prof_begin("compute");
    arrays.run_arithmetic(1024);
    igt_prof_end();
    few_blocks<<<4, kThreads>>>(arrays.a);
    add_one<<<1, 1>>>(total);
  }
  print_total(total);
}

void uneven(int launches) {
  const Arrays arrays;
  for (int i = 0; i < launches; ++i) arrays.run_arithmetic(256 + 64 * (i % 5));
  finish();
}

void overlapping(int rounds) {
  const Arrays arrays;
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams)
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  for (int i = 0; i < rounds; ++i) {
    few_blocks<<<4, kThreads, 0, streams[0]>>>(arrays.a);
    arrays.run_arithmetic(16384, streams[1], 32);
  }
  finish();
}

// For so many seconds, of which the middle fifth has launches of twice the size.
void steady(int seconds) {
  const Arrays arrays;
  const auto start = std::chrono::steady_clock::now();
  for (double done = 0; done < 1;) {
    for (int i = 0; i < 20; ++i) {
      arrays.run_triad();
      arrays.run_arithmetic(done > 0.4 && done < 0.6 ? 2048 : 1024);
    }
    finish();
    done =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / seconds;
  }
}

void count_executions(void (*kernel)(long long*), int launches) {
  long long* sign = nullptr;
  check(cudaMallocHost(&sign, sizeof *sign));
  *sign = 0;
  std::atomic<bool> done = false;
  std::set<long long> seen{0};
  std::thread watcher([&] {
    while (!done) seen.insert(static_cast<long long>(*static_cast<volatile long long*>(sign)));
  });
  for (int i = 0; i < launches; ++i) kernel<<<1, 1>>>(sign);
  finish();
  done = true;
  watcher.join();
  std::printf("%zu\n", seen.size() - 1);
}

void threads(int launches) {
  const Arrays arrays;
  int* total = zeros<int>(1);
  const auto add_many = [&] {
    for (int i = 0; i < 500; ++i) add_one<<<1, 1, 0, cudaStreamPerThread>>>(total);
  };
  std::thread other([&] {
    for (int i = 0; i < launches; ++i) add_many();
    finish();
  });
  for (int i = 0; i < launches; ++i) {
    arrays.run_arithmetic(1024, cudaStreamPerThread);
    add_many();
  }
  other.join();
  finish();
  print_total(total);
}

void two_contexts(int rounds) {
  mix(rounds);
  check(cudaDeviceReset());
  mix(rounds);
}

void chases(int launches) {
  const int* links = zeros<int>(kCount);
  int* result = zeros<int>(size_t{1024} * kThreads);
  for (int i = 0; i < launches; ++i) chase<<<1024, kThreads>>>(result, links, 100);
  finish();
  std::printf("%d\n", kChaseLine);
}

}  // namespace

Cases counter_cases() {
  return {{"mix", mix},
          {"uneven", uneven},
          {"overlapping", overlapping},
          {"steady", steady},
          {"watched", [](int launches) { count_executions(watched, launches); }},
          {"collective", [](int launches) { count_executions(ncclDevKernel_Watched, launches); }},
          {"launching-threads", threads},
          {"two-contexts", two_contexts},
          {"chase", chases}};
}
