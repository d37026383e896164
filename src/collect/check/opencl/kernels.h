// Launches, one by one or from a command buffer.
#pragma once

#include <functional>

#include "collect/check/opencl/objects.h"

namespace igt::mem {

// A kernel with the arguments that it has at one moment.
struct KernelLaunch {
  using Arguments = std::map<cl_uint, ObjectPointer>;  // null for memory that igt does not know

  cl_kernel kernel;
  LastLaunch origin;
  Arguments arguments;
};

KernelLaunch launch_of(Objects& objects, cl_kernel kernel);

// For one that was set through an extension function.
void set_unknown_argument(cl_kernel kernel, cl_uint index);

// `enqueue(event)` is the program's own call, which runs all of `launches`.
cl_int check_launches(Objects& objects, const char* call, cl_command_queue queue,
                      const std::vector<KernelLaunch>& launches, cl_event* event_out,
                      const std::function<cl_int(cl_event*)>& enqueue);

// They leave the run with no verdict.
void count_unchecked(Checker& checker, const std::string& what, int64_t commands = 1);

}  // namespace igt::mem
