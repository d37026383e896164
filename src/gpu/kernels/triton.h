#pragma once

#include <string_view>

#include "gpu/kernels/kernel.h"

namespace igt {

// How Triton launches a kernel, from the JSON file that it keeps beside the code.
struct TritonLaunch {
  std::string symbol;
  uint32_t threads = 0, shared_bytes = 0;

  void apply_to(Kernel& kernel) const;
};

// Nothing where the text is some other JSON, or none.
std::optional<TritonLaunch> triton_launch_in(std::string_view json);

}  // namespace igt
