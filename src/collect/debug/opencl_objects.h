// The program's OpenCL objects and kernels, as the debugger shows them.
#pragma once

#include "collect/debug/debugger.h"
#include "collect/debug/opencl_arguments.h"
#include "collect/opencl/dispatch.h"

namespace igt::debug {

// Does nothing unless igt debug runs the program. It must come before the tracer follows kernels.
void observe_objects(cl_icd_dispatch& table);

// Empty where the handle is no kernel.
std::string opencl_kernel_name(uint64_t kernel);
void describe_opencl_kernel(const Debugger& debugger, uint64_t kernel, StoppedCall& stop);

std::string opencl_build_log(uint64_t program);

}  // namespace igt::debug
