// Work through OpenCL's extension functions. Those that end in TEST are stand_in_layer's.
#include "opencl_mem_setup.h"

namespace {

constexpr size_t kBytes = 4000;
constexpr int kPastTheEnd = kBytes / sizeof(int);

void* look_up(const char* name) {
  auto* platform = info<cl_platform_id>(clGetDeviceInfo, gpu().device, CL_DEVICE_PLATFORM);
  return clGetExtensionFunctionAddressForPlatform(platform, name);
}

template <class Result = cl_int, class... Argument>
Result call(const char* name, Argument... arguments) {
  void* function = look_up(name);
  if (function == nullptr) std::exit(77);
  return reinterpret_cast<Result (*)(Argument...)>(function)(arguments...);
}

class CommandBuffer {
 public:
  CommandBuffer() = default;
  CommandBuffer(const CommandBuffer&) = delete;
  CommandBuffer& operator=(const CommandBuffer&) = delete;
  ~CommandBuffer() { CHECK(call("clReleaseCommandBufferKHR", handle)); }

  void add(const char* name, cl_mem data, int at) const {
    cl_kernel kernel = create(clCreateKernel, gpu().program, name);
    const size_t items = 1;
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data));
    CHECK(clSetKernelArg(kernel, 1, sizeof at, &at));
    CHECK(call("clCommandNDRangeKernelKHR", handle, nullptr, nullptr, kernel, 1, nullptr, &items,
               nullptr, 0, nullptr, nullptr, nullptr));
    CHECK(clReleaseKernel(kernel));
  }

  void run(int times) const {
    CHECK(call("clFinalizeCommandBufferKHR", handle));
    for (; times > 0; --times) {
      CHECK(call("clEnqueueCommandBufferKHR", 0, nullptr, handle, 0, nullptr, nullptr));
      CHECK(clFinish(gpu().queue));
    }
  }

  void* const handle = call<void*>("clCreateCommandBufferKHR", 1, &gpu().queue, nullptr, nullptr);
};

}  // namespace

CASE(correct_buffer) {
  const Buffer data(kBytes);
  gpu().run("put", data.handle, 0);
  const CommandBuffer commands;
  commands.add("put", data.handle, 1);
  commands.add("put_too", data.handle, 2);
  commands.run(10);
}

CASE(overrun_in_buffer) {
  const Buffer good(kBytes), bad(kBytes);
  const CommandBuffer commands;
  commands.add("put", bad.handle, kPastTheEnd);
  commands.add("put_too", good.handle, 0);
  commands.run(1);
}

CASE(overrun_by_one_of_two) {
  const Buffer data(kBytes);
  const CommandBuffer commands;
  commands.add("put", data.handle, 0);
  commands.add("put_too", data.handle, kPastTheEnd);
  commands.run(1);
}

CASE(copy_too_far_in_buffer) {
  const Buffer from(2 * kBytes), to(kBytes);
  const CommandBuffer commands;
  // Later revisions have a list of properties after the queue.
  const auto copy = [&](auto... start) {
    return call("clCommandCopyBufferKHR", commands.handle, start..., from.handle, to.handle,
                size_t{0}, size_t{8}, kBytes, 0, nullptr, nullptr, nullptr);
  };
  std::printf("%d\n", std::getenv("WITH_PROPERTIES") ? copy(nullptr, nullptr) : copy(nullptr));
}

CASE(updated_buffer) {
  const Buffer data(kBytes);
  const CommandBuffer commands;
  commands.add("put", data.handle, 0);
  CHECK(call("clUpdateMutableCommandsKHR", commands.handle));
  commands.run(1);
}

CASE(vendors_copy) {
  gpu().run("put", Buffer(kBytes).handle, 0);
  int sum = 0;
  CHECK(call("clEnqueueMemcpyTEST", gpu().queue, 1, 2, 3, 4, 5, 6, &sum));
  std::printf("%d\n", sum);
}

CASE(vendors_argument) {
  int* data = gpu().svm(kBytes);
  cl_kernel kernel = create(clCreateKernel, gpu().program, "put");
  const int at = 0;
  CHECK(call("clSetKernelArgPointerTEST", kernel, 0, data));
  CHECK(clSetKernelArg(kernel, 1, sizeof at, &at));
  CHECK(clEnqueueTask(gpu().queue, kernel, 0, nullptr, nullptr));
  CHECK(clFinish(gpu().queue));
  clSVMFree(gpu().context, data);
}

CASE(no_work) {
  gpu().run("put", Buffer(kBytes).handle, 0);
  look_up("clEnqueueCommandBufferKHR");
  CHECK(call("clEnqueueAcquireTEST"));
  std::printf("%d\n", call("clEnqueueMemcpyTEST", gpu().queue, 1, 2, 3, 4, 5, 6, nullptr));
}

CASE(svm_overruns) {
  int* data = gpu().svm(kBytes);
  std::vector<char> host(kBytes + 4);
  cl_command_queue queue = gpu().queue;
  std::printf("%d ", clEnqueueSVMMemcpy(queue, CL_TRUE, data, host.data(), host.size(), 0, nullptr,
                                        nullptr));
  std::printf("%d ",
              clEnqueueSVMMemFill(queue, data, host.data(), 1, host.size(), 0, nullptr, nullptr));
  cl_int result = CL_SUCCESS;
  clCreateBuffer(gpu().context, CL_MEM_USE_HOST_PTR, host.size(), data, &result);
  std::printf("%d\n", result);
  clSVMFree(gpu().context, data);
}

int main(int count, char** words) { return run_cases(count, words); }
