// The errors of CUDA that mean that a kernel has stopped the GPU. Every later call fails with them.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace igt {

constexpr int kAssertError = 710;

struct StoppingError {
  int code;  // the same in the runtime and the driver
  std::string_view in_runtime, in_driver;
};

constexpr std::array<StoppingError, 9> kStoppingErrors{{
    {700, "cudaErrorIllegalAddress", "CUDA_ERROR_ILLEGAL_ADDRESS"},
    {702, "cudaErrorLaunchTimeout", "CUDA_ERROR_LAUNCH_TIMEOUT"},
    {kAssertError, "cudaErrorAssert", "CUDA_ERROR_ASSERT"},
    {714, "cudaErrorHardwareStackError", "CUDA_ERROR_HARDWARE_STACK_ERROR"},
    {715, "cudaErrorIllegalInstruction", "CUDA_ERROR_ILLEGAL_INSTRUCTION"},
    {716, "cudaErrorMisalignedAddress", "CUDA_ERROR_MISALIGNED_ADDRESS"},
    {717, "cudaErrorInvalidAddressSpace", "CUDA_ERROR_INVALID_ADDRESS_SPACE"},
    {718, "cudaErrorInvalidPc", "CUDA_ERROR_INVALID_PC"},
    {719, "cudaErrorLaunchFailure", "CUDA_ERROR_LAUNCH_FAILED"},
}};

inline bool stops_gpu(int code) {
  return std::any_of(kStoppingErrors.begin(), kStoppingErrors.end(),
                     [&](const StoppingError& each) { return each.code == code; });
}

// Null for the name of any other error.
inline const StoppingError* stopping_error(std::string_view name) {
  for (const StoppingError& each : kStoppingErrors) {
    if (name == each.in_runtime || name == each.in_driver) return &each;
  }
  return nullptr;
}

}  // namespace igt
