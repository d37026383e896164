// Launches an empty kernel as fast as one thread can. With "events" it times each launch itself,
// which is the least that any OpenCL profiler has to do. Usage: opencl_loop [events] FOLDER
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "turns.h"

namespace {

constexpr int64_t kBatch = 1000;  // launches between waits, which bounds the driver's queue

void check(cl_int result) {
  if (result == CL_SUCCESS) return;
  std::fprintf(stderr, "opencl_loop: OpenCL error %d\n", result);
  std::exit(1);
}

template <class Create, class... Argument>
auto create(Create function, Argument... arguments) {
  cl_int result = CL_SUCCESS;
  auto handle = function(arguments..., &result);
  check(result);
  return handle;
}

cl_device_id find_device(cl_device_type type) {
  std::array<cl_platform_id, 16> platforms{};
  check(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr));
  cl_device_id device = nullptr;
  for (size_t i = 0; i < platforms.size() && platforms[i] != nullptr && device == nullptr; ++i) {
    clGetDeviceIDs(platforms[i], type, 1, &device, nullptr);
  }
  return device;
}

cl_ulong time_of(cl_event event, cl_profiling_info which) {
  cl_ulong ns = 0;
  check(clGetEventProfilingInfo(event, which, sizeof ns, &ns, nullptr));
  return ns;
}

}  // namespace

int main(int count, char** words) {
  if (count < 2) return 2;
  const bool self_timed = std::string(words[1]) == "events";
  cl_device_id device = find_device(CL_DEVICE_TYPE_GPU);
  if (device == nullptr) device = find_device(CL_DEVICE_TYPE_ALL);
  cl_context context = create(clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
  cl_command_queue queue =
      create(clCreateCommandQueue, context, device, self_timed ? CL_QUEUE_PROFILING_ENABLE : 0);
  const char* source = "kernel void empty() {}";
  cl_program program = create(clCreateProgramWithSource, context, 1U, &source, nullptr);
  check(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  cl_kernel kernel = create(clCreateKernel, program, "empty");

  std::array<cl_event, kBatch> events{};
  cl_ulong kernel_ns = 0;
  take_turns(words[count - 1], [&](int64_t launches) {
    for (; launches > 0; launches -= kBatch) {
      const int64_t batch = std::min(launches, kBatch);
      const size_t one = 1;
      for (int64_t i = 0; i < batch; ++i) {
        check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr,
                                     self_timed ? &events[i] : nullptr));
      }
      check(clFinish(queue));
      for (int64_t i = 0; self_timed && i < batch; ++i) {
        kernel_ns += time_of(events[i], CL_PROFILING_COMMAND_END) -
                     time_of(events[i], CL_PROFILING_COMMAND_START);
        check(clReleaseEvent(events[i]));
      }
    }
  });
  return self_timed && kernel_ns == 0 ? 1 : 0;
}
