// What every OpenCL test program starts with: a device, a queue, a buffer and a few kernels.
#pragma once

#include "opencl_calls.h"

struct Setup {
  static constexpr size_t kBytes = 4096;

  // Each launch of alpha, beta or tiled adds one to the buffer's first number.
  static constexpr const char* kSource = R"(
    void count(global int* data) {
      if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0) atomic_inc(data);
    }
    kernel void alpha(global int* data) { count(data); }
    kernel void beta(global int* data) { count(data); }
    kernel void tiled(global int* data, local int* tile) {
      local int own[512];
      tile[get_local_id(0)] = own[get_local_id(0) * 64] = 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (tile[0] == own[get_group_id(0) % 8 * 64]) count(data);
    }
    kernel void spin(global volatile int* data, int turns) {
      for (uint i = 0; turns < 0 || i < turns; ++i) data[1] = data[1] * 3 + i;
    })";

  explicit Setup(size_t device_number = 0) : device(find_device(device_number)) {
    context = create(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
    queue = make_queue(0);
    std::array<char, kBytes> zeros{};
    buffer = create(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, kBytes, zeros.data());
    program = program_of(kSource);
    CHECK(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
    alpha = kernel("alpha");
    beta = kernel("beta");
  }

  cl_command_queue make_queue(cl_command_queue_properties flags) const {
    return create(clCreateCommandQueue, context, device, flags);
  }

  cl_mem allocate(size_t bytes) const {
    return create(clCreateBuffer, context, CL_MEM_READ_WRITE, bytes, nullptr);
  }

  cl_program program_of(const char* source) const {
    return create(clCreateProgramWithSource, context, 1, &source, nullptr);
  }

  cl_kernel kernel(const char* name) const {
    cl_kernel made = create(clCreateKernel, program, name);
    CHECK(clSetKernelArg(made, 0, sizeof(cl_mem), &buffer));
    return made;
  }

  // Waits with a blocking read, which is neither clFinish nor clWaitForEvents.
  int counted() const {
    int count = 0;
    CHECK(
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof count, &count, 0, nullptr, nullptr));
    return count;
  }

  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  cl_mem buffer;
  cl_program program;
  cl_kernel alpha, beta;
};

inline void launch(cl_command_queue queue, cl_kernel kernel, cl_event* event = nullptr,
                   cl_event after = nullptr) {
  const size_t one = 1;
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, after != nullptr ? 1 : 0,
                               after != nullptr ? &after : nullptr, event));
}

inline void launch_many(cl_command_queue queue, cl_kernel kernel, int count) {
  for (int i = 0; i < count; ++i) launch(queue, kernel);
}
