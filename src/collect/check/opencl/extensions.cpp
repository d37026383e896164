// Checks command buffers (cl_khr_command_buffer), and counts what other extensions run unchecked.
#include "base/strings.h"
#include "collect/check/opencl/kernels.h"

namespace igt::mem {
namespace {

using opencl::ExtensionCall;
using opencl::has_failed;

struct CommandBuffer {
  cl_command_queue queue = nullptr;
  std::vector<KernelLaunch> launches;
  int references = 1;
  bool is_followed = true;  // igt knows all that it does
};

class CommandBuffers {
 public:
  explicit CommandBuffers(Objects& /*owner*/) {}
  static CommandBuffers& of(Objects& objects) { return *of_this_process<CommandBuffers>(&objects); }

  // One that igt did not see made comes as not followed.
  template <class Change>
  void change(uintptr_t handle, Change apply) {
    const std::lock_guard lock(mutex_);
    const auto entry = all_.try_emplace(handle, CommandBuffer{nullptr, {}, 1, false}).first;
    apply(entry->second);
    if (entry->second.references == 0) all_.erase(entry);
  }

 private:
  std::mutex mutex_;
  std::unordered_map<uintptr_t, CommandBuffer> all_;
};

// Runs the call, and then `Note` where the driver took it.
template <void (*Note)(Objects&, const ExtensionCall&, uintptr_t result)>
uintptr_t then(ExtensionCall& call) {
  const uintptr_t result = call.run();
  guarded([&] {
    Objects* objects = Objects::get();
    if (objects != nullptr && !has_failed(result)) Note(*objects, call, result);
  });
  return result;
}

void created(Objects& objects, const ExtensionCall& call, uintptr_t handle) {
  if (handle == 0) return;
  CommandBuffers::of(objects).change(handle, [&](CommandBuffer& buffer) {
    buffer = {call.get<cl_command_queue*>(1)[0], {}, 1, call.get<cl_uint>(0) == 1};
  });
}

template <int Change>
void referenced(Objects& objects, const ExtensionCall& call, uintptr_t /*result*/) {
  CommandBuffers::of(objects).change(call.words[0],
                                     [](CommandBuffer& buffer) { buffer.references += Change; });
}

void launch_recorded(Objects& objects, const ExtensionCall& call, uintptr_t /*result*/) {
  KernelLaunch launch = launch_of(objects, call.get<cl_kernel>(3));
  CommandBuffers::of(objects).change(
      call.words[0], [&](CommandBuffer& buffer) { buffer.launches.push_back(std::move(launch)); });
}

void lost_track(Objects& objects, const ExtensionCall& call, uintptr_t /*result*/) {
  CommandBuffers::of(objects).change(call.words[0],
                                     [](CommandBuffer& buffer) { buffer.is_followed = false; });
}

void argument_set(Objects& /*objects*/, const ExtensionCall& call, uintptr_t /*result*/) {
  set_unknown_argument(call.get<cl_kernel>(0), call.get<cl_uint>(1));
}

void ran_unchecked(Objects& objects, const ExtensionCall& call, uintptr_t /*result*/) {
  count_unchecked(objects.checker, std::string("Commands enqueued with ") + call.name);
}

uintptr_t record_copy(ExtensionCall& call) {
  guarded([&] {
    if (Objects* objects = Objects::get()) check_recorded_copy(*objects, call);
  });
  return call.run();
}

// A driver may keep a recorded buffer alive, so its release is no fault. But igt lets go of it.
bool has_released_argument(Objects& objects, const CommandBuffer& buffer) {
  const std::lock_guard lock(objects.mutex);
  for (const KernelLaunch& launch : buffer.launches) {
    for (const auto& [index, object] : launch.arguments) {
      if (object && object->svm == nullptr && object->allocation.died != 0) return true;
    }
  }
  return false;
}

uintptr_t enqueue_buffer(ExtensionCall& call) {
  constexpr size_t kQueueCount = 0, kQueues = 1, kBuffer = 2, kEvent = 5;
  std::optional<uintptr_t> result;
  const auto run = [&](cl_event* event) {
    call.words[kEvent] = reinterpret_cast<uintptr_t>(event);
    return static_cast<cl_int>(result.emplace(call.run()));
  };
  guarded([&] {
    Objects* objects = Objects::get();
    if (objects == nullptr) return;
    CommandBuffer buffer;
    CommandBuffers::of(*objects).change(call.words[kBuffer],
                                        [&](const CommandBuffer& known) { buffer = known; });
    auto* const event = call.get<cl_event*>(kEvent);
    if (buffer.is_followed && !has_released_argument(*objects, buffer)) {
      const auto* queues = call.get<const cl_command_queue*>(kQueues);
      if (call.get<cl_uint>(kQueueCount) > 0 && queues != nullptr) buffer.queue = queues[0];
      result = static_cast<uintptr_t>(
          check_launches(*objects, call.name, buffer.queue, buffer.launches, event, run));
    } else if (run(event) == CL_SUCCESS) {
      count_unchecked(objects->checker,
                      "OpenCL command buffers that were updated, have several queues, copy SVM or "
                      "use a released buffer",
                      std::max<int64_t>(static_cast<int64_t>(buffer.launches.size()), 1));
    }
  });
  return result ? *result : call.run();
}

opencl::ExtensionHook hook_for(std::string_view name) {
  if (name == "clCreateCommandBufferKHR") return then<created>;
  if (name == "clRetainCommandBufferKHR") return then<referenced<1>>;
  if (name == "clReleaseCommandBufferKHR") return then<referenced<-1>>;
  if (name == "clCommandNDRangeKernelKHR") return then<launch_recorded>;
  if (name == "clEnqueueCommandBufferKHR") return enqueue_buffer;
  if (name == "clCommandBarrierWithWaitListKHR") return nullptr;
  if (is_recorded_copy(name)) return record_copy;
  if (starts_with(name, "clCommand") || name == "clUpdateMutableCommandsKHR")
    return then<lost_track>;
  if (starts_with(name, "clSetKernelArg")) return then<argument_set>;
  return opencl::enqueues_work(name) ? then<ran_unchecked> : nullptr;
}

}  // namespace

void hook_extensions(cl_icd_dispatch& table) { opencl::hook_extensions(table, hook_for); }

}  // namespace igt::mem
