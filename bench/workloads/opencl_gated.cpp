// A program for the gate to judge: three main kernels and a small one, in a loop.
// Usage: opencl_gated [KERNEL PERCENT] gives that kernel so much more work.
#include <string>

#include "opencl_setup.h"

constexpr int kRounds = 60;
constexpr size_t kItems = 4096, kTableBytes = 8 << 20;

constexpr const char* kKernels = R"(
  kernel void integers(global uint* data, uint turns) {
    uint value = data[get_global_id(0)];
    for (uint turn = 0; turn < turns; ++turn) value = value * value + turn;
    data[get_global_id(0)] = value;
  }
  kernel void reals(global uint* data, uint turns) {
    float value = get_global_id(0);
    for (uint turn = 0; turn < turns; ++turn) value = sqrt(value + turn);
    data[get_global_id(0)] = value;
  }
  kernel void gather(global uint* data, uint turns) {
    uint sum = 0;
    for (uint turn = 0; turn < turns; ++turn) sum += data[4096 + (get_global_id(0) * 500 + turn) % 2000000];
    data[get_global_id(0)] = sum;
  }
  kernel void small(global uint* data, uint turns) { data[get_global_id(0)] += turns; })";

int main(int count, char** words) {
  Setup setup;
  setup.buffer = setup.allocate(kTableBytes);
  const cl_uint one = 1;
  CHECK(clEnqueueFillBuffer(setup.queue, setup.buffer, &one, sizeof one, 0, kTableBytes, 0, nullptr,
                            nullptr));
  setup.program = setup.program_of(kKernels);
  CHECK(clBuildProgram(setup.program, 1, &setup.device, "", nullptr, nullptr));
  // A GPU needs more, or a kernel's fixed cost would keep more work from being as much more time.
  cl_device_type type = 0;
  CHECK(clGetDeviceInfo(setup.device, CL_DEVICE_TYPE, sizeof type, &type, nullptr));
  const auto kernel = [&](const char* name, cl_uint turns) {
    if ((type & CL_DEVICE_TYPE_CPU) == 0) turns *= 20;
    if (count == 3 && std::string(words[1]) == name)
      turns += turns * std::strtoul(words[2], nullptr, 10) / 100;
    cl_kernel made = setup.kernel(name);
    CHECK(clSetKernelArg(made, 1, sizeof turns, &turns));
    return made;
  };
  const std::array kernels{kernel("integers", 1000), kernel("reals", 200), kernel("gather", 800),
                           kernel("small", 1)};
  const size_t group = 16;
  for (int round = 0; round < kRounds; ++round) {
    for (cl_kernel each : kernels) {
      CHECK(clEnqueueNDRangeKernel(setup.queue, each, 1, nullptr, &kItems, &group, 0, nullptr,
                                   nullptr));
    }
  }
  CHECK(clFinish(setup.queue));
}
