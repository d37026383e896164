// Launches an empty kernel as fast as one thread can. With "events" it times each launch itself,
// which is the least that any OpenCL profiler has to do. Usage: opencl_loop [events] FOLDER
#include <algorithm>
#include <array>

#include "opencl_calls.h"
#include "turns.h"

namespace {

constexpr int64_t kBatch = 1000;  // launches between waits, which bounds the driver's queue

cl_ulong time_of(cl_event event, cl_profiling_info which) {
  cl_ulong ns = 0;
  CHECK(clGetEventProfilingInfo(event, which, sizeof ns, &ns, nullptr));
  return ns;
}

}  // namespace

int main(int count, char** words) {
  if (count < 2) return 2;
  const bool self_timed = std::string(words[1]) == "events";
  cl_device_id device = device_of_type(CL_DEVICE_TYPE_GPU);
  if (device == nullptr) device = find_device();
  cl_context context = create(clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
  cl_command_queue queue =
      create(clCreateCommandQueue, context, device, self_timed ? CL_QUEUE_PROFILING_ENABLE : 0);
  const char* source = "kernel void empty() {}";
  cl_program program = create(clCreateProgramWithSource, context, 1U, &source, nullptr);
  CHECK(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  cl_kernel kernel = create(clCreateKernel, program, "empty");

  std::array<cl_event, kBatch> events{};
  cl_ulong kernel_ns = 0;
  take_turns(words[count - 1], [&](int64_t launches) {
    for (; launches > 0; launches -= kBatch) {
      const int64_t batch = std::min(launches, kBatch);
      const size_t one = 1;
      for (int64_t i = 0; i < batch; ++i) {
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr,
                                     self_timed ? &events[i] : nullptr));
      }
      CHECK(clFinish(queue));
      for (int64_t i = 0; self_timed && i < batch; ++i) {
        kernel_ns += time_of(events[i], CL_PROFILING_COMMAND_END) -
                     time_of(events[i], CL_PROFILING_COMMAND_START);
        CHECK(clReleaseEvent(events[i]));
      }
    }
  });
  return self_timed && kernel_ns == 0 ? 1 : 0;
}
