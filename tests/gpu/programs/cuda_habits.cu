// cuda_habits HABIT slow|fixed does the same work with a habit that igt advises on, or without it.
// The range "work" holds all that differs between the two.
#include <igt/igt.h>

#include <functional>
#include <vector>

#include "cases.h"

namespace {

constexpr size_t kMegabyte = 1 << 20;

__global__ void spin(long long ns) { spin_for(ns); }
__global__ void nothing() {}

__global__ void churn(float* data, size_t count, int turns) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    float value = data[i];
    for (int turn = 0; turn < turns; ++turn) value = value * 0.99F + 1;
    data[i] = value;
  }
}

void work_for(int microseconds, cudaStream_t stream = nullptr) {
  spin<<<256, 32, 0, stream>>>(1000LL * microseconds);
}

char* on_device(size_t bytes) {
  char* data = nullptr;
  check(cudaMalloc(&data, bytes));
  return data;
}

char* pinned(size_t bytes) {
  char* data = nullptr;
  check(cudaMallocHost(&data, bytes));
  return data;
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void repeat(int rounds, const std::function<void(int)>& round) {
  work_for(1);  // so that loading the kernels is no part of it
  nothing<<<1, 1>>>();
  churn<<<1, 1>>>(nullptr, 0, 0);
  finish();
  igt_prof_begin("work");
  for (int i = 0; i < rounds; ++i) round(i);
  finish();
  igt_prof_end();
}

void alloc_in_loop(bool slow) {
  char* data = on_device(64 * kMegabyte);
  repeat(200, [&](int) {
    if (slow) {
      check(cudaFree(data));
      data = on_device(64 * kMegabyte);
    }
    work_for(100);
  });
}

void tiny_copies(bool slow) {
  char *host = pinned(kMegabyte), *device = on_device(kMegabyte);
  const size_t piece = slow ? 1024 : kMegabyte;
  repeat(5, [&](int) {
    for (size_t at = 0; at < kMegabyte; at += piece) {
      check(cudaMemcpy(device + at, host + at, piece, cudaMemcpyHostToDevice));
    }
    work_for(1000);
  });
}

void pageable_copy(bool slow) {
  constexpr size_t kBytes = 64 * kMegabyte;
  std::vector<char> pageable(kBytes, 1);
  char *host = slow ? pageable.data() : pinned(kBytes), *device = on_device(kBytes);
  repeat(20, [&](int) {
    check(cudaMemcpy(device, host, kBytes, cudaMemcpyHostToDevice));
    work_for(100);
  });
}

void set_device_in_loop(bool slow) {
  repeat(2000, [&](int) {
    for (int i = 0; slow && i < 20; ++i) check(cudaSetDevice(0));
    nothing<<<1, 1>>>();
  });
}

void needless_sync(bool slow) {
  repeat(2000, [&](int) {
    work_for(20);
    if (slow) finish();
  });
}

void read_back(bool slow) {
  char* device = on_device(4);
  float value = 0;
  repeat(2000, [&](int i) {
    work_for(20);
    if (slow || i == 1999) check(cudaMemcpy(&value, device, 4, cudaMemcpyDeviceToHost));
  });
}

void launch_bound(bool slow) {
  cudaStream_t stream = new_stream();
  const auto launch_all = [&] {
    for (int i = 0; i < 200; ++i) nothing<<<1, 1, 0, stream>>>();
  };
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  if (!slow) {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_all();
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&ready, graph, 0));
  }
  repeat(100, [&](int) { slow ? launch_all() : check(cudaGraphLaunch(ready, stream)); });
}

void no_overlap(bool slow) {
  constexpr size_t kBytes = 32 * kMegabyte;
  char *host = pinned(kBytes), *device = on_device(2 * kBytes);
  cudaStream_t computing = new_stream(), copying = slow ? computing : new_stream();
  cudaEvent_t copied = nullptr;
  check(cudaEventCreate(&copied));
  repeat(40, [&](int i) {
    check(cudaMemcpyAsync(device + i % 2 * kBytes, host, kBytes, cudaMemcpyHostToDevice, copying));
    check(cudaEventRecord(copied, copying));
    check(cudaStreamWaitEvent(computing, copied));
    work_for(1000, computing);
  });
}

void small_grid(bool slow) {
  auto* data = reinterpret_cast<float*>(on_device(4 * kMegabyte));
  repeat(10, [&](int) { churn<<<slow ? 8 : 1024, 1024>>>(data, kMegabyte, 2000); });
}

void unified_memory_thrash(bool slow) {
  constexpr size_t kCount = 4 * kMegabyte;
  float* data = nullptr;
  check(cudaMallocManaged(&data, kCount * sizeof(float)));
  const auto touch = [&] {
    for (size_t i = 0; i < kCount; i += 1024) data[i] += 1;
  };
  touch();
  repeat(10, [&](int i) {
    churn<<<1024, 256>>>(data, kCount, 1);
    if (!slow && i < 9) return;
    finish();
    touch();
  });
}

void compile_in_loop(bool slow) {
  constexpr const char* kPtx =
      ".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry idle() { ret; }";
  const auto load = DRIVER(cuModuleLoadData);
  const auto find = DRIVER(cuModuleGetFunction);
  const auto launch = DRIVER(cuLaunchKernel);
  CUfunction kernel = nullptr;
  const auto build = [&] {
    CUmodule module = nullptr;
    check(load(&module, kPtx));
    check(find(&kernel, module, "idle"));
  };
  finish();
  build();
  repeat(100, [&](int) {
    if (slow) build();
    check(launch(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  });
}

}  // namespace

int main(int count, char** words) {
  const std::map<std::string, void (*)(bool)> habits{
      {"alloc-in-loop", alloc_in_loop},    {"tiny-copies", tiny_copies},
      {"pageable-copy", pageable_copy},    {"set-device-in-loop", set_device_in_loop},
      {"needless-sync", needless_sync},    {"needless-sync/read-back", read_back},
      {"launch-bound", launch_bound},      {"no-overlap", no_overlap},
      {"small-grid", small_grid},          {"unified-memory-thrash", unified_memory_thrash},
      {"compile-in-loop", compile_in_loop}};
  if (count != 3 || habits.count(words[1]) == 0) {
    for (const auto& [name, run] : habits) std::puts(name.c_str());
    return count == 1 ? 0 : 2;
  }
  habits.at(words[1])(std::string(words[2]) == "slow");
}
