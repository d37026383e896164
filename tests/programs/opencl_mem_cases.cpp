// opencl_mem_cases CASE... makes mistakes with OpenCL's memory.
#include <unistd.h>

#include <csignal>

#include "opencl_mem_setup.h"

// 4000 bytes end short of a guard page, and 4096 right at one.
CASE(write_into_zone) { gpu().run("put", Buffer(4000).handle, 1000); }
CASE(write_before) { gpu().run("put", Buffer(4000).handle, -2); }
CASE(write_into_page) { gpu().run("put", Buffer(4096).handle, 1024); }
CASE(read_from_page) { gpu().run("get", Buffer(4096).handle, 1030); }
CASE(read_before) { gpu().run("get", Buffer(4096).handle, -1); }
CASE(write_far) { gpu().run("put", Buffer(4096).handle, 100'000); }
CASE(many_write) { gpu().run("put", Buffer(4096).handle, 0, 60'000); }

CASE(write_zone_and_page) { gpu().run("put", Buffer(4000).handle, 0, 1100); }

// These read one red zone and write another.
CASE(copy_over_end) { gpu().run("copy", Buffer(400).handle, Buffer(400).handle, 104); }
CASE(add_over_end) { gpu().run("add_square", Buffer(400).handle, Buffer(400).handle, 104); }

CASE(write_like_another) {
  const Buffer data(4000);
  gpu().run("put", data.handle, 1000);
  for (int i = 0; i < 3; ++i) gpu().run("put_too", data.handle, 1000);
}

CASE(write_past_mapping) {
  const Buffer data(4000);
  auto* mapped = static_cast<char*>(create(clEnqueueMapBuffer, gpu().queue, data.handle, CL_TRUE,
                                           CL_MAP_WRITE, 0, 4000, 0, nullptr, nullptr));
  mapped[4000] = 1;
  CHECK(clEnqueueUnmapMemObject(gpu().queue, data.handle, mapped, 0, nullptr, nullptr));
  gpu().run("put", data.handle, 0);
}

CASE(block_signals) {
  sigset_t all;
  sigfillset(&all);
  CHECK(pthread_sigmask(SIG_BLOCK, &all, nullptr));
}

CASE(write_thrice) {
  const Buffer data(4096);
  for (int i = 0; i < 3; ++i) gpu().run("put", data.handle, 1024);
}

CASE(write_through_part) {
  const Buffer whole(4000);
  gpu().run("put", Buffer(part_of(whole.handle, 2048, 1952)).handle, 488);
}

CASE(launch_on_released) {
  cl_mem stale = gpu().buffer(4000);
  CHECK(clReleaseMemObject(stale));
  const Buffer takes_its_place(4000);
  gpu().run("put", stale, 0);
}

CASE(release_twice) {
  cl_mem twice = gpu().buffer(4000);
  CHECK(clReleaseMemObject(twice));
  std::printf("%d\n", clReleaseMemObject(twice));
}

CASE(read_released) {
  cl_mem stale = gpu().buffer(4000);
  CHECK(clReleaseMemObject(stale));
  int value = 0;
  clEnqueueReadBuffer(gpu().queue, stale, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr);
}

CASE(upload_too_much) {
  const std::vector<char> data(4004);
  std::printf("%d\n", clEnqueueWriteBuffer(gpu().queue, Buffer(4000).handle, CL_TRUE, 0,
                                           data.size(), data.data(), 0, nullptr, nullptr));
}

CASE(copy_too_far) {
  clEnqueueCopyBuffer(gpu().queue, Buffer(8000).handle, Buffer(4000).handle, 0, 3000, 2000, 0,
                      nullptr, nullptr);
}

CASE(fill_too_much) {
  const int value = 0;
  clEnqueueFillBuffer(gpu().queue, Buffer(4000).handle, &value, sizeof value, 8, 4000, 0, nullptr,
                      nullptr);
}

CASE(box_too_tall) {
  std::vector<char> data(8000);
  const std::array<size_t, 3> origin{0, 1, 0}, zero{}, region{100, 40, 1};
  clEnqueueReadBufferRect(gpu().queue, Buffer(4000).handle, CL_TRUE, origin.data(), zero.data(),
                          region.data(), 0, 0, 0, 0, data.data(), 0, nullptr, nullptr);
}

CASE(image_too_wide) {
  std::vector<char> data(8000);
  const std::array<size_t, 3> origin{1, 0, 0}, region{16, 16, 1};
  clEnqueueReadImage(gpu().queue, Buffer(square_image(16)).handle, CL_TRUE, origin.data(),
                     region.data(), 0, 0, data.data(), 0, nullptr, nullptr);
}

// The kernel is launched before the second buffer is made, and runs after that.
CASE(write_after_a_wait) {
  const Buffer data(4000);
  const int at = 1000;
  const size_t items = 1;
  cl_kernel kernel = create(clCreateKernel, gpu().program, "put");
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data.handle));
  CHECK(clSetKernelArg(kernel, 1, sizeof at, &at));
  cl_event gate = create(clCreateUserEvent, gpu().context);
  CHECK(
      clEnqueueNDRangeKernel(gpu().queue, kernel, 1, nullptr, &items, nullptr, 1, &gate, nullptr));
  const Buffer second(4321);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(gpu().queue));
}

// Three launches wait in the queue, with a buffer made after each. The second is at fault.
CASE(write_into_page_amid_a_queue) {
  const Buffer data(4096);
  const size_t items = 1;
  cl_kernel kernel = create(clCreateKernel, gpu().program, "put");
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data.handle));
  cl_event gate = create(clCreateUserEvent, gpu().context);
  for (const int at : {0, 1024, 0}) {
    CHECK(clSetKernelArg(kernel, 1, sizeof at, &at));
    CHECK(clEnqueueNDRangeKernel(gpu().queue, kernel, 1, nullptr, &items, nullptr, 1, &gate,
                                 nullptr));
    const Buffer after(4321);
  }
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(gpu().queue));
}

CASE(svm_write_into_zone) {
  int* data = gpu().svm(4000);
  gpu().run("put", data, 1001);
  clSVMFree(gpu().context, data);
}

CASE(svm_read_from_page) {
  int* data = gpu().svm(4096);
  gpu().run("get", data + 24, 1000);
  clSVMFree(gpu().context, data);
}

CASE(svm_write_freed) {
  int* data = gpu().svm(4000);
  clSVMFree(gpu().context, data);
  gpu().run("put", data, 5);
}

CASE(svm_free_twice) {
  int* data = gpu().svm(4000);
  clSVMFree(gpu().context, data);
  clSVMFree(gpu().context, data);
}

CASE(svm_free_inside) {
  int* data = gpu().svm(4000);
  clSVMFree(gpu().context, data + 4);
  clSVMFree(gpu().context, data);
}

CASE(svm_copy_too_much) {
  int* data = gpu().svm(4096);
  const std::vector<char> from(4100);
  clEnqueueSVMMemcpy(gpu().queue, CL_TRUE, data, from.data(), from.size(), 0, nullptr, nullptr);
  clSVMFree(gpu().context, data);
}

CASE(leak_buffers) {
  for (volatile int i = 0; i < 3; i = i + 1) gpu().buffer(1000);
}
// The same depth of stack, and the same innermost frames.
__attribute__((noinline)) static void leak_some(size_t bytes) {
  CHECK(gpu().buffer(bytes) == nullptr);
}

CASE(leak_in_turns) {
  for (volatile int i = 0; i < 50; i = i + 1) {
    leak_some(30);
    leak_some(20);
  }
}

CASE(leak_part) { part_of(Buffer(4096).handle, 0, 128); }
CASE(leak_image) { square_image(16); }
CASE(leak_svm) { gpu().svm(500); }

CASE(leak_by_retaining) {
  const Buffer data(2000);
  CHECK(clRetainMemObject(data.handle));
}

CASE(reach_a_peak) {
  const Buffer small(1000);
  {
    const Buffer large(50'000);
  }
  const Buffer later(20'000);
}

CASE(ask_too_much) {
  const Buffer held(7000);
  cl_int result = CL_SUCCESS;
  clCreateBuffer(gpu().context, CL_MEM_READ_WRITE, size_t{1} << 46, nullptr, &result);
  std::printf("%d\n", result);
}

CASE(crash_in_kernel) { gpu().run("crash", Buffer(4000).handle, 64); }
CASE(be_killed) { raise(SIGKILL); }
CASE(exit_with_3) { _exit(3); }

CASE(crash_into_own_handler) {
  std::signal(SIGSEGV, [](int) { _exit(42); });
  gpu().run("put", Buffer(4096).handle, 1024);
  gpu().run("crash", Buffer(4000).handle, 64);
}

int main(int count, char** words) { return run_cases(count, words); }
