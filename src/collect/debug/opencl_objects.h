// What OpenCL's calls do to the program's objects and kernels.
#pragma once

#include "collect/debug/debugger.h"
#include "collect/debug/opencl_arguments.h"

namespace igt::debug {

// A call that has succeeded.
struct OpenClChange {
  Debugger& debugger;
  const char* function;
  const OpenClArguments& arguments;
  uint64_t returned;
  uint64_t began;  // the moment of LiveObjects
};

// Null where that function changes nothing.
using OpenClFollower = void (*)(const OpenClChange&);
OpenClFollower follower_of(const char* function);

// Empty where the handle is no kernel.
std::string opencl_kernel_name(const Debugger& debugger, uint64_t kernel);
void describe_opencl_kernel(const Debugger& debugger, uint64_t kernel, StoppedCall& stop);

std::string opencl_build_log(uint64_t program);

}  // namespace igt::debug
