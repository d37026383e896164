// A plug-in that brings the OpenCL loader into a process, and takes it away when it is unloaded.
#include <exception>

#include "opencl_setup.h"

extern "C" __attribute__((visibility("default"))) int run_alpha(int count) try {
  const Setup cl;
  launch_many(cl.queue, cl.alpha, count);
  return cl.counted();
} catch (const std::exception&) {
  return -1;
}
