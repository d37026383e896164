// Uses of the OpenCL API, one for each name. What a case prints must be the same under igt.
#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "opencl_setup.h"

namespace {

void show(const char* what, long long value) { std::printf("%s %lld\n", what, value); }

template <class Condition>
void wait_until(Condition condition) {
  while (!condition()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

cl_int ask_for_time(cl_event event) {
  cl_ulong time_ns = 0;
  return clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time_ns, &time_ns,
                                 nullptr);
}

void no_event(const Setup& cl) { launch_many(cl.queue, cl.alpha, 200); }

void released_event(const Setup& cl) {
  for (int i = 0; i < 200; ++i) {
    cl_event event = nullptr;
    launch(cl.queue, cl.alpha, &event);
    CHECK(clReleaseEvent(event));
  }
}

void released_queue(const Setup& cl) {
  for (int i = 0; i < 20; ++i) {
    cl_command_queue queue = cl.make_queue(0);
    cl_kernel kernel = cl.kernel(i % 2 == 0 ? "alpha" : "beta");
    cl_event event = nullptr;
    launch(queue, kernel, &event);
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clWaitForEvents(1, &event));
    CHECK(clReleaseEvent(event));
  }
}

void flags(const Setup& cl) {
  const auto with_list = [&](const cl_queue_properties* list) {
    return create(clCreateCommandQueueWithProperties, cl.context, cl.device, list);
  };
  const std::array<cl_queue_properties, 3> plain{CL_QUEUE_PROPERTIES, 0, 0};
  const std::array<cl_queue_properties, 3> timed{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
  for (cl_command_queue queue :
       {cl.queue, cl.make_queue(CL_QUEUE_PROFILING_ENABLE), with_list(nullptr),
        with_list(plain.data()), with_list(timed.data())}) {
    show("flags", info<cl_long>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES));
    std::array<cl_long, 8> list{};
    size_t bytes = 0;
    show("list result",
         clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list.data(), &bytes));
    for (size_t i = 0; i < bytes / sizeof list[0]; ++i) show("list", list.at(i));
    cl_event event = nullptr;
    launch(queue, cl.alpha, &event);
    CHECK(clFinish(queue));
    show("time result", ask_for_time(event));
  }
}

void reference_counts(const Setup& cl) {
  const auto show_all = [&](cl_event event) {
    // A driver lets go of its own references a moment after a command ends.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    show("event", info<cl_uint>(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT));
    show("queue", info<cl_uint>(clGetCommandQueueInfo, cl.queue, CL_QUEUE_REFERENCE_COUNT));
    show("context", info<cl_uint>(clGetContextInfo, cl.context, CL_CONTEXT_REFERENCE_COUNT));
    show("buffer", info<cl_uint>(clGetMemObjectInfo, cl.buffer, CL_MEM_REFERENCE_COUNT));
    show("kernel", info<cl_uint>(clGetKernelInfo, cl.alpha, CL_KERNEL_REFERENCE_COUNT));
    show("program", info<cl_uint>(clGetProgramInfo, cl.program, CL_PROGRAM_REFERENCE_COUNT));
  };
  cl_event gate = create(clCreateUserEvent, cl.context);
  cl_event event = nullptr;
  launch(cl.queue, cl.alpha, &event, gate);
  launch_many(cl.queue, cl.alpha, 3);
  show_all(event);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  cl.counted();
  show_all(event);
}

// It never calls clFinish or clWaitForEvents.
void temporary_buffers(const Setup& cl) {
  static std::atomic<int> freed = 0;
  for (int i = 0; i < 100; ++i) {
    cl_mem buffer = cl.allocate(Setup::kBytes);
    CHECK(clSetMemObjectDestructorCallback(buffer, [](cl_mem, void*) { ++freed; }, nullptr));
    CHECK(clEnqueueWriteBuffer(cl.queue, buffer, CL_TRUE, 0, sizeof i, &i, 0, nullptr, nullptr));
    CHECK(clReleaseMemObject(buffer));
  }
  show("most are freed", freed > 50 ? 1 : 0);
}

// The last event holds the context, and no later call of the program makes igt let go of it.
void abandoned_context(const Setup& cl) {
  static std::atomic<bool> freed = false;
  cl_context context = create(clCreateContext, nullptr, 1, &cl.device, nullptr, nullptr);
  CHECK(clSetContextDestructorCallback(context, [](cl_context, void*) { freed = true; }, nullptr));
  cl_command_queue queue = create(clCreateCommandQueue, context, cl.device, 0);
  cl_mem buffer = create(clCreateBuffer, context, CL_MEM_READ_WRITE, Setup::kBytes, nullptr);
  cl_event gate = create(clCreateUserEvent, context);
  static const int value = 0;
  CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof value, &value, 1, &gate, nullptr));
  CHECK(clReleaseMemObject(buffer));
  CHECK(clReleaseContext(context));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clReleaseEvent(gate));
  CHECK(clReleaseCommandQueue(queue));
  int waited_ms = 0;
  wait_until([&] { return freed || ++waited_ms > 10'000; });
  show("freed", freed ? 1 : 0);
}

void shared_memory(const Setup& cl) {
  auto* block = static_cast<char*>(clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 4096, 0));
  std::array<char, 1000> host{};
  const auto copy = [&](void* target, const void* source, size_t bytes) {
    CHECK(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, target, source, bytes, 0, nullptr, nullptr));
  };
  copy(block + 100, host.data(), 1000);
  copy(block + 2000, block + 100, 300);
  copy(host.data(), block + 2000, 200);
  clSVMFree(cl.context, block);
}

// With an empty cache, PoCL is still compiling the kernel when the program leaves.
void leaves_at_once(const Setup& cl) {
  launch_many(cl.queue, cl.alpha, 5);
  CHECK(clFlush(cl.queue));
  std::exit(0);
}

void leaves_a_long_kernel(const Setup& cl) {
  cl_kernel spin = cl.kernel("spin");
  for (const int turns : {1, INT32_MAX}) {
    CHECK(clFinish(cl.queue));
    CHECK(clSetKernelArg(spin, 1, sizeof turns, &turns));
    launch_many(cl.queue, spin, turns == 1 ? 1 : 1000);
  }
  CHECK(clFlush(cl.queue));
  std::exit(0);
}

// The later launches may overtake the first.
void out_of_order(const Setup& cl) {
  cl_command_queue queue = cl.make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event gate = create(clCreateUserEvent, cl.context);
  launch(queue, cl.alpha, nullptr, gate);
  launch_many(queue, cl.beta, 100);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(queue));
  show("flags", info<cl_long>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES));
}

void user_event(const Setup& cl) {
  cl_event gate = create(clCreateUserEvent, cl.context);
  launch(cl.queue, cl.alpha, nullptr, gate);
  launch_many(cl.queue, cl.beta, 200);
  show("time result", ask_for_time(gate));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
}

void cancelled(const Setup& cl) {
  cl_event gate = create(clCreateUserEvent, cl.context);
  cl_event event = nullptr;
  launch(cl.make_queue(0), cl.beta, &event, gate);
  CHECK(clSetUserEventStatus(gate, -1));
  wait_until(
      [&] { return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) < 0; });
  launch(cl.queue, cl.alpha);
}

// The queue's first launch waits for ever, and the second overtakes it.
void never_started(const Setup& cl) {
  cl_command_queue queue = cl.make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  launch(queue, cl.beta, nullptr, create(clCreateUserEvent, cl.context));
  cl_event event = nullptr;
  launch(queue, cl.alpha, &event);
  CHECK(clWaitForEvents(1, &event));
  std::exit(0);
}

// Runs `job` in the callback of a launch, on the driver's thread, and `meanwhile` on this one.
template <class Job, class Meanwhile>
void in_callback(const Setup& cl, cl_command_queue queue, Job job, Meanwhile meanwhile) {
  struct State {
    Job job;
    std::atomic<bool> done;
  } state{job, false};
  cl_event gate = create(clCreateUserEvent, cl.context);
  cl_event event = nullptr;
  launch(queue, cl.alpha, &event, gate);
  const auto callback = [](cl_event own, cl_int, void* data) {
    static_cast<State*>(data)->job(own);
    static_cast<State*>(data)->done = true;
  };
  CHECK(clSetEventCallback(event, CL_COMPLETE, callback, &state));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFlush(queue));
  meanwhile();
  wait_until([&] { return state.done.load(); });
}

void callback_asks_time(const Setup& cl) {
  for (cl_command_queue queue : {cl.queue, cl.make_queue(CL_QUEUE_PROFILING_ENABLE)}) {
    in_callback(cl, queue, [](cl_event event) { show("time result", ask_for_time(event)); }, [] {});
  }
}

void callback_launches(const Setup& cl) {
  cl_command_queue other = cl.make_queue(0);
  const auto job = [&](cl_event) {
    for (int i = 0; i < 200; ++i) {
      const int zero = 0;
      CHECK(clEnqueueFillBuffer(other, cl.allocate(4), &zero, 4, 0, 4, 0, nullptr, nullptr));
    }
    launch(other, cl.beta);
  };
  in_callback(cl, cl.queue, job, [] {});
  CHECK(clFinish(other));
}

// The callback waits for a lock that this thread holds while it goes on launching.
void callback_takes_lock(const Setup& cl) {
  cl_command_queue other = cl.make_queue(0);
  cl_mem scratch = cl.allocate(Setup::kBytes);
  CHECK(clSetKernelArg(cl.beta, 0, sizeof(cl_mem), &scratch));
  std::mutex mutex;
  std::atomic<bool> entered = false;
  std::unique_lock held(mutex);
  const auto job = [&](cl_event) {
    entered = true;
    const std::lock_guard lock(mutex);
  };
  in_callback(cl, cl.queue, job, [&] {
    wait_until([&] { return entered.load(); });
    launch_many(other, cl.beta, 200);
    held.unlock();
  });
  CHECK(clFinish(other));
}

void map(const Setup& cl) {
  void* mapped = create(clEnqueueMapBuffer, cl.queue, cl.buffer, CL_TRUE, CL_MAP_WRITE, 0, 1000, 0,
                        nullptr, nullptr);
  *static_cast<int*>(mapped) = 41;
  CHECK(clEnqueueUnmapMemObject(cl.queue, cl.buffer, mapped, 0, nullptr, nullptr));
  launch(cl.queue, cl.alpha);
}

void transfers(const Setup& cl) {
  std::array<char, Setup::kBytes> host{};
  cl_mem other = cl.allocate(host.size());
  for (int i = 0; i < 3; ++i) {
    CHECK(
        clEnqueueWriteBuffer(cl.queue, other, CL_FALSE, 8, 1000, host.data(), 0, nullptr, nullptr));
  }
  CHECK(clEnqueueCopyBuffer(cl.queue, cl.buffer, other, 0, 0, 512, 0, nullptr, nullptr));
  CHECK(clEnqueueFillBuffer(cl.queue, other, host.data(), 4, 0, 256, 0, nullptr, nullptr));
  const std::array<size_t, 3> origin{};
  const std::array<size_t, 3> region{16, 4, 2};
  CHECK(clEnqueueReadBufferRect(cl.queue, other, CL_TRUE, origin.data(), origin.data(),
                                region.data(), 0, 0, 0, 0, host.data(), 0, nullptr, nullptr));
}

void image(const Setup& cl) {
  const cl_image_format format{CL_RGBA, CL_FLOAT};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = shape.image_height = 8;
  cl_mem picture = create(clCreateImage, cl.context, CL_MEM_READ_WRITE, &format, &shape, nullptr);
  std::array<float, 256> pixels{};
  const std::array<size_t, 3> origin{};
  const std::array<size_t, 3> region{8, 4, 1};
  CHECK(clEnqueueWriteImage(cl.queue, picture, CL_TRUE, origin.data(), region.data(), 0, 0,
                            pixels.data(), 0, nullptr, nullptr));
  CHECK(clEnqueueCopyImageToBuffer(cl.queue, picture, cl.buffer, origin.data(), region.data(), 0, 0,
                                   nullptr, nullptr));
}

// At most 3 MiB are held at once, beside the buffer of the setup.
void memory(const Setup& cl) {
  constexpr size_t kMiB = 1 << 20;
  cl_mem parent = cl.allocate(kMiB);
  const cl_buffer_region region{0, 1024};
  cl_mem part = create(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  CHECK(clReleaseMemObject(parent));
  cl_mem retained = cl.allocate(kMiB);
  CHECK(clRetainMemObject(retained));
  CHECK(clReleaseMemObject(retained));
  for (int i = 0; i < 5; ++i) CHECK(clReleaseMemObject(cl.allocate(kMiB)));
  CHECK(clReleaseMemObject(part));
  CHECK(clReleaseMemObject(retained));
  CHECK(clReleaseMemObject(cl.allocate(2 * kMiB)));
}

void shapes(const Setup& cl) {
  const std::array<size_t, 3> global{32, 12, 10};
  const std::array<size_t, 3> local{8, 4, 2};
  const auto run = [&](cl_kernel kernel, cl_uint dimensions, const size_t* block) {
    CHECK(clEnqueueNDRangeKernel(cl.queue, kernel, dimensions, nullptr, global.data(), block, 0,
                                 nullptr, nullptr));
  };
  run(cl.alpha, 3, local.data());
  run(cl.beta, 2, nullptr);
  cl_kernel tiled = cl.kernel("tiled");
  for (const size_t bytes : {1024, 4096}) {
    CHECK(clSetKernelArg(tiled, 1, bytes, nullptr));
    run(tiled, 1, local.data());
  }
}

void failures(const Setup& cl) {
  const std::array<size_t, 2> global{256, 512};
  const std::array<size_t, 2> local{128, 128};
  for (int i = 0; i < 2; ++i) {
    show("launch", clEnqueueNDRangeKernel(cl.queue, cl.beta, 2, nullptr, global.data(),
                                          local.data(), 0, nullptr, nullptr));
  }
  const size_t ten = 10;
  const size_t seven = 7;
  show("uneven",
       clEnqueueNDRangeKernel(cl.queue, cl.alpha, 1, nullptr, &ten, &seven, 0, nullptr, nullptr));
  show("task", clEnqueueTask(cl.queue, cl.kernel("spin"), 0, nullptr, nullptr));
  show("no queue", clEnqueueNDRangeKernel(nullptr, cl.beta, 1, nullptr, global.data(), nullptr, 0,
                                          nullptr, nullptr));
  show("no buffer", clCreateBuffer(cl.context, 0, 0, nullptr, nullptr) == nullptr ? 1 : 0);
  show("build", clBuildProgram(cl.program_of("kernel oops"), 0, nullptr, "", nullptr, nullptr));
  launch(cl.queue, cl.alpha);
}

void own_times(const Setup& cl) {
  cl_command_queue queue = cl.make_queue(CL_QUEUE_PROFILING_ENABLE);
  cl_kernel spin = cl.kernel("spin");
  for (int turns = 1000; turns <= 10'000; turns += 1000) {
    CHECK(clSetKernelArg(spin, 1, sizeof turns, &turns));
    cl_event event = nullptr;
    launch(queue, spin, &event);
    CHECK(clWaitForEvents(1, &event));
    show("ns", info<cl_long>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END) -
                   info<cl_long>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START));
  }
}

}  // namespace

int main(int count, char** words) try {
  const std::map<std::string, void (*)(const Setup&)> cases{
      {"no-event", no_event},
      {"released-event", released_event},
      {"released-queue", released_queue},
      {"flags", flags},
      {"reference-counts", reference_counts},
      {"out-of-order", out_of_order},
      {"user-event", user_event},
      {"cancelled", cancelled},
      {"never-started", never_started},
      {"callback-asks-time", callback_asks_time},
      {"callback-launches", callback_launches},
      {"callback-takes-lock", callback_takes_lock},
      {"temporary-buffers", temporary_buffers},
      {"abandoned-context", abandoned_context},
      {"shared-memory", shared_memory},
      {"leaves-at-once", leaves_at_once},
      {"leaves-a-long-kernel", leaves_a_long_kernel},
      {"map", map},
      {"transfers", transfers},
      {"image", image},
      {"memory", memory},
      {"shapes", shapes},
      {"failures", failures},
      {"own-times", own_times}};
  const Setup cl;
  cases.at(count == 2 ? words[1] : "")(cl);
  show("counted", cl.counted());
} catch (const std::exception&) {
  std::fputs("usage: opencl_cases CASE\n", stderr);
  return 99;
}
