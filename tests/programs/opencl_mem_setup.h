// The device and the kernels of opencl_mem_cases.
#pragma once

#include <vector>

#include "named_cases.h"
#include "opencl_calls.h"

struct Gpu {
  static constexpr const char* kSource = R"(kernel void put(global int* data, int at) {
  data[at + (int)get_global_id(0)] = 7;
}
int fetch(global const int* data, int at) {
  return data[at];
}
kernel void get(global int* data, int at) {
  data[0] = fetch(data, at);
}
kernel void crash(global int* data, int at) {
  *(global volatile int*)(size_t)at = data[0];
}
kernel void copy(global float* to, global const float* from) {
  to[get_global_id(0)] = from[get_global_id(0)];
}
kernel void add_square(global float* to, global const float* from) {
  to[get_global_id(0)] += from[get_global_id(0)] * from[get_global_id(0)];
}
kernel void put_too(global int* data, int at) {
  data[at] = 7;
}
kernel void widen(global int16* data, int at) {
  data[get_global_id(0)] += at;
})";

  Gpu() {
    const char* source = kSource;
    program = create(clCreateProgramWithSource, context, 1, &source, nullptr);
    CHECK(clBuildProgram(program, 1, &device, "-DUNUSED", nullptr, nullptr));
  }

  cl_mem buffer(size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE, void* host = nullptr) const {
    return create(clCreateBuffer, context, flags, bytes, host);
  }

  int* svm(size_t bytes) const {
    return static_cast<int*>(clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0));
  }

  // Runs a kernel on a buffer or on SVM, and waits for it.
  template <class Data, class Second>
  void run(const char* name, Data data, Second second, size_t items = 1) const {
    cl_kernel kernel = create(clCreateKernel, program, name);
    if constexpr (std::is_same_v<Data, cl_mem>) {
      CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data));
    } else {
      CHECK(clSetKernelArgSVMPointer(kernel, 0, data));
    }
    CHECK(clSetKernelArg(kernel, 1, sizeof(Second), &second));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr));
    CHECK(clFinish(queue));
    CHECK(clReleaseKernel(kernel));
  }

  cl_device_id device = find_device();
  cl_context context = create(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  cl_command_queue queue = create(clCreateCommandQueue, context, device, 0);
  cl_program program;
};

inline const Gpu& gpu() {
  static const Gpu only;
  return only;
}

// Released at the end of its scope.
struct Buffer {
  explicit Buffer(cl_mem made) : handle(made) {}
  explicit Buffer(size_t bytes) : handle(gpu().buffer(bytes)) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { CHECK(clReleaseMemObject(handle)); }
  cl_mem handle;
};

inline cl_mem part_of(cl_mem parent, size_t origin, size_t bytes) {
  const cl_buffer_region region{origin, bytes};
  return create(clCreateSubBuffer, parent, cl_mem_flags{0}, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

inline cl_mem square_image(size_t side) {
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = shape.image_height = side;
  return create(clCreateImage, gpu().context, CL_MEM_READ_WRITE, &format, &shape, nullptr);
}
