#pragma once

#include "collect/check/cuda/kernel_check.h"
#include "collect/check/cuda/progress.h"

namespace igt::mem {

// Whether that error means a bad access, as opposed to an assertion or a trap.
bool is_of_memory(CUresult error);

// Reports the kernel that stopped the GPU with that error, from the launches that did not finish.
void report_stop(CUresult error, const std::vector<Progress::Pending>& unfinished,
                 KernelCheck& check, Checker& checker);

}  // namespace igt::mem
