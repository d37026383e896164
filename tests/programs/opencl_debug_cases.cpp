// Small programs for igt debug, whose arguments and objects are known exactly.
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "named_cases.h"
#include "opencl_setup.h"

namespace {

constexpr const char* kSource = R"(
  kernel void scale(global float* data, float by, int skip, float2 pair, local int* tile, ulong big) {
    data[get_global_id(0)] *= by;
  })";

cl_kernel scale_kernel(const Setup& cl, const char* options) {
  cl_program program = cl.program_of(kSource);
  CHECK(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr));
  return create(clCreateKernel, program, "scale");
}

void set_arguments(cl_kernel kernel, cl_mem buffer) {
  const float by = 2.5F;
  const int skip = -7;
  const std::array<float, 2> pair{0.1F, 4};
  const cl_ulong big = 1ULL << 40;
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
  CHECK(clSetKernelArg(kernel, 1, sizeof by, &by));
  CHECK(clSetKernelArg(kernel, 2, sizeof skip, &skip));
  CHECK(clSetKernelArg(kernel, 3, sizeof pair, &pair));
  CHECK(clSetKernelArg(kernel, 4, 256, nullptr));
  CHECK(clSetKernelArg(kernel, 5, sizeof big, &big));
}

cl_int launch_scale(const Setup& cl, cl_kernel kernel) {
  const std::array<size_t, 2> global{64, 2};
  const std::array<size_t, 2> local{16, 1};
  return clEnqueueNDRangeKernel(cl.queue, kernel, 2, nullptr, &global[0], &local[0], 0, nullptr,
                                nullptr);
}

}  // namespace

CASE(scale) {
  const Setup cl;
  cl_kernel kernel = scale_kernel(cl, "-cl-kernel-arg-info");
  set_arguments(kernel, cl.buffer);
  errno = EDOM;
  CHECK(clFlush(cl.queue));
  std::printf("errno %s\n", errno == EDOM ? "kept" : "changed");
  CHECK(launch_scale(cl, kernel));  // the launch of scale
  CHECK(clFinish(cl.queue));
}

CASE(unset) {
  const Setup cl;
  cl_kernel kernel = scale_kernel(cl, "");
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &cl.buffer));
  std::printf("%d\n", launch_scale(cl, kernel));
}

// The driver refuses the null queue before it reads anything.
CASE(wild) {
  const Setup cl;
  const auto* nowhere = reinterpret_cast<const size_t*>(24);  // NOLINT(performance-no-int-to-ptr)
  std::printf("%d\n", clEnqueueNDRangeKernel(nullptr, cl.alpha, 1, nullptr, nowhere, nullptr, 0,
                                             nullptr, nullptr));
}

CASE(objects) {
  const Setup cl;
  cl_mem kept = cl.allocate(1000);  // the buffer that is kept
  CHECK(clRetainMemObject(kept));
  CHECK(clReleaseMemObject(kept));
  CHECK(clReleaseMemObject(cl.allocate(2000)));
  clSVMFree(cl.context, clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 300, 0));
  auto* shared = static_cast<char*>(clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 512, 0));
  CHECK(clReleaseCommandQueue(cl.make_queue(0)));
  cl.make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl.program_of(kSource);
  CHECK(clSetKernelArgSVMPointer(cl.alpha, 0, shared + 128));
  launch(cl.queue, cl.alpha);
  CHECK(clFinish(cl.queue));
}

// The kernel cannot run until its own thread has gone on.
CASE(gated) {
  const Setup cl;
  cl_event gate = create(clCreateUserEvent, cl.context);
  launch(cl.queue, cl.alpha, nullptr, gate);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  std::printf("%d\n", cl.counted());
}

// The main thread makes its last call only once the other has ended.
CASE(joined) {
  const Setup cl;
  std::thread other([&] { CHECK(clFlush(cl.queue)); });
  CHECK(clFlush(cl.queue));
  other.join();
  CHECK(clFinish(cl.queue));
}

// As a daemon does.
CASE(closing) {
  const Setup cl;
  for (int fd = 3; fd < 1024; ++fd) close(fd);
  CHECK(clFlush(cl.queue));
}

int main(int count, char** words) { return run_cases(count, words); }
