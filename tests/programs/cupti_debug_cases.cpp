// Makes the callbacks that CUPTI makes for a small CUDA program, with no GPU.
#include <array>
#include <cstdint>
#include <cstdio>

#include "stand_in_cupti.h"

namespace {

constexpr const char* kScale = "_ZN2ns5scaleIfEEvPT_iS1_6float2";  // (T*, int, T, float2)
constexpr CUdeviceptr kBase = 0x700000000000;

int succeed() { return 0; }

template <class Pointer>
Pointer at(uint64_t address) {
  return reinterpret_cast<Pointer>(address);  // NOLINT(performance-no-int-to-ptr)
}

void* allocate(CUdeviceptr address, size_t bytes) {
  void* pointer = nullptr;
  const cudaMalloc_v3020_params outer{&pointer, bytes};
  stand_in_call("cudaMalloc_v3020", &outer, [&] {
    stand_in_call("cuCtxGetDevice", &outer, [] { return CUDA_ERROR_INVALID_CONTEXT; });
    CUdeviceptr made = 0;
    const cuMemAlloc_v2_params inner{&made, bytes};
    stand_in_call("cuMemAlloc_v2", &inner, [&] { return made = address, 0; });
    return pointer = at<void*>(made), 0;
  });
  return pointer;
}

void release(void* pointer) {
  const cudaFree_v3020_params outer{pointer};
  const cuMemFree_v2_params inner{reinterpret_cast<CUdeviceptr>(pointer)};
  stand_in_call("cudaFree_v3020", &outer,
                [&] { return stand_in_call("cuMemFree_v2", &inner, succeed), 0; });
}

int launch_by_driver(const char* symbol, void** arguments) {
  const cuLaunchKernel_params launch{at<CUfunction>(8), 1, 1, 1, 32, 1, 1, 0, {}, arguments, {}};
  stand_in_call("cuLaunchKernel", &launch, [&] { return stand_in_run_kernel(symbol), 0; }, symbol);
  return 0;
}

}  // namespace

int main() {
  stand_in_start();
  void* data = allocate(kBase, 4096);
  release(allocate(kBase + 8192, 100));

  cudaStream_t stream = nullptr;
  const cudaStreamCreateWithPriority_v5050_params create{&stream, cudaStreamNonBlocking, -1};
  stand_in_call("cudaStreamCreateWithPriority_v5050", &create,
                [&] { return stream = at<cudaStream_t>(0x5000), 0; });
  stand_in_call("cudaStreamQuery_v3020", &stream, [] { return cudaErrorNotReady; });
  CUmodule module = nullptr;
  const cuModuleLoad_params load{&module, "kernels.cubin"};
  stand_in_call("cuModuleLoad", &load, [&] { return module = at<CUmodule>(0x6000), 0; });

  const cudaMemcpy_v3020_params copy{at<void*>(kBase + 16), nullptr, 64, cudaMemcpyHostToDevice};
  stand_in_call("cudaMemcpy_v3020", &copy, [] { return cudaErrorInvalidValue; });
  stand_in_call("cudaGetLastError_v3020", nullptr, [] { return cudaErrorInvalidValue; });

  int count = -3;
  float by = 0.5F;
  std::array<float, 2> pair{};
  std::array<void*, 4> arguments{&data, &count, &by, &pair};
  const auto run_scale = [&] { return launch_by_driver(kScale, arguments.data()); };
  const cudaLaunchKernel_v7000_params launch{&by, {1, 1, 1}, {32, 1, 1}, arguments.data(),
                                             0,   stream};
  stand_in_call("cudaLaunchKernel_v7000", &launch, run_scale, kScale);
  const cudaLaunchConfig_t config{{1, 1, 1}, {32, 1, 1}, 48, stream, nullptr, 0};
  const cudaLaunchKernelExC_v11060_params configured{&config, &by, arguments.data()};
  stand_in_call("cudaLaunchKernelExC_v11060", &configured, run_scale, at<const char*>(24));
  launch_by_driver("plain", arguments.data());

  const cudaIpcOpenMemHandle_v4010_params open{&data, {}, 0};
  stand_in_call("cudaIpcOpenMemHandle_v4010", &open, succeed);
  stand_in_call("cudaFromLater_v99000", &open, succeed);
  stand_in_end_context();
  stand_in_call("cudaDeviceSynchronize_v3020", nullptr, succeed);
  std::puts("done");
}
