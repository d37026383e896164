#pragma once

#include "tools/prof/options.h"

namespace igt {

// prof's part of 'igt doctor'. Throws where the user's own choice of CUPTI cannot work, and makes
// that choice absolute. Otherwise it only warns: the program may bring a CUPTI, or use OpenCL.
void check_cuda_support(ProfOptions& options);

// Warns where the chosen hook does not suit the loader. The program may bring another.
void check_opencl_support(const ProfOptions& options);

}  // namespace igt
