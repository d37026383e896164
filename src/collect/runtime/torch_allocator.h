// The two functions by which PyTorch's caching allocator tells its own profiler of each tensor.
#pragma once

#include <cstddef>
#include <cstdint>

namespace igt::torch_allocator {

constexpr const char* kLibrary = "libc10_cuda.so";
constexpr const char* kUsage = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
constexpr const char* kFailure = "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE";

// It stands in for c10::Device, and is passed in the same way.
struct TorchDevice {
  int8_t type, index;
};

using Usage = void(void* address, int64_t change, size_t allocated, size_t reserved, TorchDevice);
using Failure = void(int64_t bytes, size_t allocated, size_t reserved, TorchDevice);

}  // namespace igt::torch_allocator
