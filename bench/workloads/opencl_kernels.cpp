// opencl_kernels FOLDER: the kernels of cuda_kernels.cu, at sizes for a CPU.
#include "kernel_turns.h"
#include "opencl_calls.h"

namespace {

constexpr size_t kCount = 1 << 20;

constexpr const char* kSource = R"(
  #define ARGUMENTS global float* a, global const float* b, global const float* c
  kernel void streaming(ARGUMENTS) {
    const size_t i = get_global_id(0);
    a[i] = b[i] + 2 * c[i];
  }
  kernel void strided(ARGUMENTS) { a[get_global_id(0)] = b[get_global_id(0) * 4]; }
  kernel void stencil(ARGUMENTS) {
    const int x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);
    if (x < 2 || y < 2 || x >= side - 2 || y >= side - 2) return;
    float sum = 0;
    for (int j = -2; j <= 2; ++j) {
      for (int i = -2; i <= 2; ++i) sum += b[(y + j) * side + x + i];
    }
    a[y * side + x] = sum / 25;
  }
  kernel void matrix(ARGUMENTS) {
    local float of_b[16][16], of_c[16][16];
    const int x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);
    const int in_x = get_local_id(0), in_y = get_local_id(1);
    float sum = 0;
    for (int k = 0; k < side; k += 16) {
      of_b[in_y][in_x] = b[y * side + k + in_x];
      of_c[in_y][in_x] = c[(k + in_y) * side + x];
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int i = 0; i < 16; ++i) sum += of_b[in_y][i] * of_c[i][in_x];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    a[y * side + x] = sum;
  })";

struct Shape {
  const char* name;
  std::array<size_t, 2> global, local;
};

constexpr std::array<Shape, 4> kShapes{{{"streaming", {kCount, 1}, {256, 1}},
                                        {"strided", {kCount / 4, 1}, {256, 1}},
                                        {"stencil", {256, 256}, {32, 8}},
                                        {"matrix", {128, 128}, {16, 16}}}};

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  cl_device_id device = find_device();
  cl_context context = create(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  cl_command_queue queue = create(clCreateCommandQueue, context, device, 0);
  const char* source = kSource;
  cl_program program = create(clCreateProgramWithSource, context, 1, &source, nullptr);
  CHECK(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  std::array<cl_kernel, kShapes.size()> kernels{};
  for (size_t i = 0; i < kernels.size(); ++i)
    kernels[i] = create(clCreateKernel, program, kShapes[i].name);
  std::array<cl_mem, 3> buffers{};
  for (cl_uint i = 0; i < buffers.size(); ++i) {
    const float one = 1;
    buffers[i] = create(clCreateBuffer, context, CL_MEM_READ_WRITE, kCount * sizeof one, nullptr);
    CHECK(clEnqueueFillBuffer(queue, buffers[i], &one, sizeof one, 0, kCount * sizeof one, 0,
                              nullptr, nullptr));
    for (cl_kernel kernel : kernels) CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
  }
  take_kernel_turns(words[1], [&](int64_t number, int64_t launches) {
    const Shape& shape = kShapes.at(static_cast<size_t>(number));
    for (int64_t i = 0; i < launches; ++i) {
      CHECK(clEnqueueNDRangeKernel(queue, kernels.at(static_cast<size_t>(number)), 2, nullptr,
                                   shape.global.data(), shape.local.data(), 0, nullptr, nullptr));
    }
    CHECK(clFinish(queue));
  });
  for (cl_mem buffer : buffers) CHECK(clReleaseMemObject(buffer));
}
