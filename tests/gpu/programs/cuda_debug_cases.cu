// Small programs for igt debug, whose arguments and objects are known exactly.
#include <thread>
#include <vector>

#include "cases.h"
#include "named_cases.h"

namespace ns {

template <class Real>
__global__ void scale(Real* data, int count, Real by) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) data[i] = data[i] * by + 1;
}

}  // namespace ns

extern "C" __global__ void plain(float* data, int count) { data[0] = static_cast<float>(count); }

namespace {

constexpr int kCount = 1 << 24;

float* zeros(size_t count) {
  float* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(float)));
  check(cudaMemset(data, 0, count * sizeof(float)));
  return data;
}

void print_first(const float* data) {
  float first = 0;
  check(cudaMemcpy(&first, data, sizeof first, cudaMemcpyDeviceToHost));
  std::printf("%g\n", first);
}

}  // namespace

// The second launch has the shape of the first, and a sixteenth of its work.
CASE(launches) {
  float* data = zeros(kCount);
  ns::scale<<<kCount / 256, 256>>>(data, kCount, 2.0F);  // the first launch
  ns::scale<<<kCount / 256, 256>>>(data, kCount / 16, 2.0F);
  ns::scale<<<1, 32>>>(data, 32, 2.0F);
  print_first(data);
}

CASE(first_call) {
  ns::scale<<<1, 32>>>(static_cast<float*>(nullptr), 0, 2.0F);
  finish();
}

CASE(other_launches) {
  float* data = zeros(32);
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(2, 3);
  config.blockDim = dim3(32);
  check(cudaLaunchKernelEx(&config, ns::scale<float>, data, 0, 0.5F));
  cudaFunction_t function = nullptr;
  check(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(plain)));
  int count = 9;
  void* arguments[] = {&data, &count};
  check(DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  print_first(data);
}

CASE(errors) {
  float* data = zeros(32);
  ns::scale<<<1, 4096>>>(data, 32, 2.0F);
  std::printf("%d\n", cudaGetLastError() != cudaSuccess ? 1 : 0);
  void* huge = nullptr;
  std::printf("%d\n", cudaMalloc(&huge, size_t{1} << 50));
}

CASE(objects) {
  zeros(250);
  check(cudaFree(zeros(500)));
  void* pointer = nullptr;
  check(cudaMallocManaged(&pointer, 3000));
  check(cudaMallocHost(&pointer, 4000));
  CUdeviceptr address = 0;
  check(DRIVER(cuMemAlloc)(&address, 5000));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaStreamDestroy(stream));
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMallocAsync(&pointer, 6000, stream));
  check(cudaFreeAsync(pointer, stream));
  CUmodule module = nullptr;
  check(DRIVER(cuModuleLoadData)(
      &module, ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry idle() { ret; }\n"));
  finish();
  check(cudaDeviceReset());
  finish();
}

CASE(captured) {
  float* data = zeros(32);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  ns::scale<<<1, 32, 0, stream>>>(data, 32, 2.0F);
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t ready = nullptr;
  check(cudaGraphInstantiateWithFlags(&ready, graph, 0));
  check(cudaGraphLaunch(ready, stream));
  finish();
  print_first(data);
}

CASE(threads) {
  float* data = zeros(32);
  std::vector<std::thread> all(4);
  for (std::thread& each : all) each = std::thread([=] { ns::scale<<<1, 32>>>(data, 32, 1.0F); });
  for (std::thread& each : all) each.join();
  print_first(data);
}

int main(int count, char** words) { return run_cases(count, words); }
