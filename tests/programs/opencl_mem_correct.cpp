// Correct uses of OpenCL's memory. Each prints what it sees, which igt must not change.
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <numeric>
#include <thread>

#include "opencl_mem_setup.h"

namespace {

void describe(const char* name, cl_mem buffer, cl_mem parent) {
  const auto ask = [&](auto value, cl_mem_info what) {
    return info<decltype(value)>(clGetMemObjectInfo, buffer, what);
  };
  std::printf("%s: %zu bytes at %zu, flags %#lx, host %d, parent %d, references %u\n", name,
              ask(size_t{}, CL_MEM_SIZE), ask(size_t{}, CL_MEM_OFFSET),
              ask(cl_mem_flags{}, CL_MEM_FLAGS), ask(size_t{}, CL_MEM_HOST_PTR) != 0,
              ask(cl_mem{}, CL_MEM_ASSOCIATED_MEMOBJECT) == parent,
              ask(cl_uint{}, CL_MEM_REFERENCE_COUNT));
}

void print_sum(cl_mem buffer, size_t count) {
  std::vector<int> values(count);
  CHECK(clEnqueueReadBuffer(gpu().queue, buffer, CL_TRUE, 0, count * sizeof(int), values.data(), 0,
                            nullptr, nullptr));
  std::printf("sum %d\n", std::accumulate(values.begin(), values.end(), 0));
}

}  // namespace

CASE(correct_queries) {
  std::vector<int> host(1000, 1);
  for (const cl_mem_flags flags :
       {CL_MEM_READ_WRITE, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR,
        CL_MEM_WRITE_ONLY | CL_MEM_HOST_READ_ONLY, CL_MEM_COPY_HOST_PTR, 0}) {
    const bool given = (flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)) != 0;
    const Buffer whole(gpu().buffer(4000, flags, given ? host.data() : nullptr));
    describe("whole", whole.handle, nullptr);
    describe("part", Buffer(part_of(whole.handle, 1024, 100)).handle, whole.handle);
  }
  std::array<char, 64> options{};
  CHECK(clGetProgramBuildInfo(gpu().program, gpu().device, CL_PROGRAM_BUILD_OPTIONS, options.size(),
                              options.data(), nullptr));
  std::printf("options '%s'\n", options.data());
}

CASE(correct_refusals) {
  cl_int result = CL_SUCCESS;
  int host = 0;
  const auto show = [&](cl_mem made) {
    std::printf("%d %d\n", made != nullptr, result);
    if (made != nullptr) CHECK(clReleaseMemObject(made));
  };
  show(clCreateBuffer(gpu().context, 0, 0, nullptr, &result));
  show(clCreateBuffer(gpu().context, 0, 4, &host, &result));
  show(clCreateBuffer(gpu().context, CL_MEM_COPY_HOST_PTR, 4, nullptr, &result));
  show(clCreateBuffer(gpu().context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr, &result));
  const Buffer whole(gpu().buffer(4000, CL_MEM_READ_ONLY));
  for (const auto& [flags, region] : {std::pair(0, cl_buffer_region{2048, 2000}),
                                      std::pair(CL_MEM_WRITE_ONLY, cl_buffer_region{0, 8})}) {
    show(clCreateSubBuffer(whole.handle, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &result));
  }
}

CASE(correct_contents) {
  std::vector<int> host(1008);
  std::iota(host.begin(), host.end(), 0);
  const Buffer whole(gpu().buffer(4032, CL_MEM_COPY_HOST_PTR, host.data()));
  gpu().run("widen", whole.handle, 1, 63);
  gpu().run("put", Buffer(part_of(whole.handle, 2048, 1984)).handle, 0, 496);
  print_sum(whole.handle, 1008);
  auto* mapped = static_cast<int*>(create(clEnqueueMapBuffer, gpu().queue, whole.handle, CL_TRUE,
                                          CL_MAP_WRITE, 0, 4032, 0, nullptr, nullptr));
  std::fill_n(mapped, 1008, 2);
  CHECK(clEnqueueUnmapMemObject(gpu().queue, whole.handle, mapped, 0, nullptr, nullptr));
  print_sum(whole.handle, 1008);
}

// A buffer lives on for its sub-buffers, and for the commands that wait to use it.
CASE(correct_early_release) {
  cl_mem whole = gpu().buffer(4096);
  const Buffer part(part_of(whole, 1024, 400));
  CHECK(clReleaseMemObject(whole));
  gpu().run("put", part.handle, 0, 100);
  print_sum(part.handle, 100);

  cl_event gate = create(clCreateUserEvent, gpu().context);
  cl_kernel put = create(clCreateKernel, gpu().program, "put");
  {
    const Buffer brief(4096);
    const int at = 0;
    const size_t items = 1024;
    CHECK(clSetKernelArg(put, 0, sizeof(cl_mem), &brief.handle));
    CHECK(clSetKernelArg(put, 1, sizeof at, &at));
    CHECK(clEnqueueNDRangeKernel(gpu().queue, put, 1, nullptr, &items, nullptr, 1, &gate, nullptr));
  }
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(gpu().queue));
}

CASE(correct_destructor_callback) {
  static std::atomic<bool> called = false;
  CHECK(clSetMemObjectDestructorCallback(
      Buffer(100).handle, [](cl_mem, void*) { called = true; }, nullptr));
  while (!called) std::this_thread::yield();
}

CASE(correct_svm) {
  int* data = static_cast<int*>(clSVMAlloc(gpu().context, CL_MEM_READ_WRITE, 4000, 128));
  gpu().run("put", data, 0, 1000);
  CHECK(clEnqueueSVMMap(gpu().queue, CL_TRUE, CL_MAP_READ, data, 4000, 0, nullptr, nullptr));
  std::printf("sum %d, aligned %d\n", std::accumulate(data, data + 1000, 0),
              reinterpret_cast<size_t>(data) % 128 == 0);
  CHECK(clEnqueueSVMUnmap(gpu().queue, data, 0, nullptr, nullptr));
  void* list = data;
  CHECK(clEnqueueSVMFree(gpu().queue, 1, &list, nullptr, nullptr, 0, nullptr, nullptr));
  CHECK(clFinish(gpu().queue));
}

CASE(correct_buffer_over_svm) {
  int* data = gpu().svm(4000);
  std::printf("%u\n", info<cl_bool>(clGetMemObjectInfo,
                                    Buffer(gpu().buffer(4000, CL_MEM_USE_HOST_PTR, data)).handle,
                                    CL_MEM_USES_SVM_POINTER));
  clSVMFree(gpu().context, data);
}

CASE(cancel_a_kernel) {
  const Buffer data(4000);
  cl_kernel kernel = create(clCreateKernel, gpu().program, "copy");
  for (cl_uint i = 0; i < 2; ++i) CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &data.handle));
  cl_event gate = create(clCreateUserEvent, gpu().context), done = nullptr;
  const size_t items = 1;
  CHECK(clEnqueueNDRangeKernel(gpu().queue, kernel, 1, nullptr, &items, nullptr, 1, &gate, &done));
  CHECK(clSetUserEventStatus(gate, -5));
  std::printf("%d\n", clWaitForEvents(1, &done));
}

CASE(many_in_few_addresses) {
  gpu().run("put", Buffer(4).handle, 0);
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit limit{pages * 4096 + (1 << 30), RLIM_INFINITY};
  CHECK(setrlimit(RLIMIT_AS, &limit));
  std::vector<cl_mem> held(2000);
  for (cl_mem& buffer : held) buffer = gpu().buffer(64);
  std::printf("%zu\n", std::vector<char>(64 << 20).size());
  for (cl_mem buffer : held) CHECK(clReleaseMemObject(buffer));
}

CASE(correct_threads) {
  gpu().run("put", Buffer(4).handle, 0);
  std::vector<std::thread> threads;
  for (size_t each = 0; each < 4; ++each) {
    threads.emplace_back([each] {
      for (size_t i = 1; i < 200; ++i)
        gpu().run("put", Buffer(4 * (i + each)).handle, static_cast<int>(i - 1));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

// More than can have guard pages.
CASE(hold_many) {
  static std::vector<cl_mem> held(12'100);
  for (cl_mem& buffer : held) buffer = gpu().buffer(64);
}
