#pragma once

#include <optional>
#include <string>

namespace igt {

constexpr const char* kOpenClLoaderName = "libOpenCL.so.1";

struct OpenClLoader {
  std::string path;
  bool has_layers = false;  // the one in the CUDA toolkit has none
};

// The loader that a program started from here would get.
std::optional<OpenClLoader> find_opencl_loader();

}  // namespace igt
