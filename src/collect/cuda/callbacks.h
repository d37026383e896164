// CUDA's calls, as CUPTI's callbacks name them.
#pragma once

#include <string>
#include <string_view>

#include "gpu/cuda_functions.h"

namespace igt {

struct CudaCallback : CudaFunction {
  std::string name;  // as programs write it
  bool per_thread_stream = false;
};

// From CUPTI's name for it, such as cudaMemcpyAsync_ptsz_v7000.
CudaCallback cuda_callback(std::string_view callback_name);

std::string cuda_error_name(bool from_runtime, int code);

// From a callback's symbolName. Empty where that is no symbol.
std::string checked_symbol(const char* symbol);

}  // namespace igt
