#include "collect/cuda/kernels.h"

namespace igt {

CUfunction function_to_launch(CUfunction handle) {
  int registers = 0;
  if (driver().function_attribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, handle) == CUDA_SUCCESS)
    return handle;
  CUfunction function = nullptr;
  return driver().kernel_function(&function, reinterpret_cast<CUkernel>(handle)) == CUDA_SUCCESS
             ? function
             : nullptr;
}

std::optional<std::vector<KernelParameter>> parameters_of(CUfunction function) {
  constexpr size_t kMostParameters = 1 << 15;
  std::vector<KernelParameter> parameters;
  for (KernelParameter each{}; parameters.size() < kMostParameters; parameters.push_back(each)) {
    const CUresult result =
        driver().parameter(function, parameters.size(), &each.offset, &each.bytes);
    if (result == CUDA_ERROR_NOT_SUPPORTED) return std::nullopt;
    if (result != CUDA_SUCCESS) break;
  }
  return parameters;
}

}  // namespace igt
