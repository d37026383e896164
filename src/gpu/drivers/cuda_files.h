// Where NVIDIA's files are.
#pragma once

#include <string>
#include <vector>

namespace igt {

constexpr const char* kCudaDriverName = "libcuda.so.1";

// The toolkits that the user chose: by CUDA_HOME or CUDA_PATH, or by the nvcc on PATH.
std::vector<std::string> chosen_toolkits();

// The folders in which installers put one: the default, then the newest first.
std::vector<std::string> usual_toolkits();

}  // namespace igt
