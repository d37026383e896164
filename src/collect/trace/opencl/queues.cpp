// Turns profiling on for the program's queues, and keeps that from the program.
#include <pthread.h>

#include <vector>

#include "collect/trace/opencl/tracer.h"

namespace igt::opencl {
namespace {

using Table = cl_icd_dispatch;
using Properties = std::vector<cl_queue_properties>;

// The queues that igt changed, with the list that the program made them with. The child of a fork
// needs these too, so the lock is held across fork instead of being abandoned.
std::mutex changed_mutex;
std::unordered_map<cl_command_queue, Properties>* changed = nullptr;

std::optional<Properties> original_properties(cl_command_queue queue) {
  std::optional<Properties> original;
  guarded([&] {
    const std::lock_guard lock(changed_mutex);
    if (const auto found = changed->find(queue); found != changed->end()) original = found->second;
  });
  return original;
}

// `create(true)` makes the queue with profiling, `create(false)` as the program asked.
template <class Create>
cl_command_queue create_queue(cl_command_queue_properties flags, const Properties& original,
                              Create create) {
  bool change = false;
  with_tracer([&](Tracer& tracer) {
    change = tracer.stream.records_work() && tracer.stream.ring.control().closed == 0 &&
             (flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) == 0;
  });
  cl_command_queue queue = change ? create(true) : nullptr;
  change = queue != nullptr;
  if (!change) queue = create(false);
  with_tracer([&](Tracer& tracer) { tracer.ids.forget(queue); });
  guarded([&] {
    const std::lock_guard lock(changed_mutex);
    changed->erase(queue);
    if (change) changed->emplace(queue, original);
  });
  return queue;
}

using CreateWithList = decltype(Table::clCreateCommandQueueWithProperties);

cl_command_queue create_with_list(CreateWithList create, cl_context context, cl_device_id device,
                                  const cl_queue_properties* list, cl_int* result) {
  Properties original;
  Properties timed;
  cl_command_queue_properties flags = 0;
  guarded([&] {
    Properties others;
    for (const auto* entry = list; entry != nullptr && entry[0] != 0; entry += 2) {
      original.insert(original.end(), entry, entry + 2);
      if (entry[0] == CL_QUEUE_PROPERTIES) {
        flags = entry[1];
      } else {
        others.insert(others.end(), entry, entry + 2);
      }
    }
    if (list != nullptr) original.push_back(0);
    others.insert(others.end(), {CL_QUEUE_PROPERTIES, flags | CL_QUEUE_PROFILING_ENABLE, 0});
    timed = std::move(others);
  });
  return create_queue(flags, original, [&](bool profile) {
    return create(context, device, profile && !timed.empty() ? timed.data() : list, result);
  });
}

cl_int answer_with(const Properties& list, size_t room, void* value, size_t* size) {
  const size_t bytes = list.size() * sizeof list[0];
  if (value != nullptr && room < bytes) return CL_INVALID_VALUE;
  if (value != nullptr)
    std::copy(list.begin(), list.end(), static_cast<cl_queue_properties*>(value));
  if (size != nullptr) *size = bytes;
  return CL_SUCCESS;
}

cl_int get_queue_info(cl_command_queue queue, cl_command_queue_info what, size_t room, void* value,
                      size_t* size) {
  if (what == CL_QUEUE_REFERENCE_COUNT) {
    with_tracer([](Tracer& tracer) { tracer.pending.send_all_finished(); });
  }
  const bool reveals = what == CL_QUEUE_PROPERTIES || what == CL_QUEUE_PROPERTIES_ARRAY;
  const auto original = reveals ? original_properties(queue) : std::nullopt;
  if (original && what == CL_QUEUE_PROPERTIES_ARRAY) {
    size_t unused = 0;
    const cl_int known = next.clGetCommandQueueInfo(queue, what, 0, nullptr, &unused);
    if (known == CL_SUCCESS) return answer_with(*original, room, value, size);
  }
  const cl_int result = next.clGetCommandQueueInfo(queue, what, room, value, size);
  if (original && result == CL_SUCCESS && value != nullptr) {
    *static_cast<cl_command_queue_properties*>(value) &= ~cl_bitfield{CL_QUEUE_PROFILING_ENABLE};
  }
  return result;
}

cl_int get_profiling_info(cl_event event, cl_profiling_info what, size_t room, void* value,
                          size_t* size) {
  auto* queue = query<cl_command_queue>(next.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
  if (original_properties(queue)) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return next.clGetEventProfilingInfo(event, what, room, value, size);
}

// Extension functions go straight to the driver, past every layer.
void* get_extension(cl_platform_id platform, const char* name) {
  void* function = next.clGetExtensionFunctionAddressForPlatform(platform, name);
  if (function == nullptr || name == nullptr) return function;
  static std::atomic<void*> create_khr = nullptr;
  void* known = nullptr;
  if (std::string_view(name) == "clCreateCommandQueueWithPropertiesKHR" &&
      (create_khr.compare_exchange_strong(known, function) || known == function)) {
    const CreateWithList hooked = [](auto... arguments) {
      return create_with_list(reinterpret_cast<CreateWithList>(create_khr.load()), arguments...);
    };
    return reinterpret_cast<void*>(hooked);
  }
  return function;
}

}  // namespace

void hook_queues(cl_icd_dispatch& inner) {
  changed = new std::remove_pointer_t<decltype(changed)>;
  const auto unlock = [] { changed_mutex.unlock(); };
  pthread_atfork([] { changed_mutex.lock(); }, unlock, unlock);

  set_hook<&Table::clCreateCommandQueue>(
      inner, [](auto create, cl_context context, cl_device_id device,
                cl_command_queue_properties flags, cl_int* result) {
        return create_queue(flags, {}, [&](bool profile) {
          return create(context, device, flags | (profile ? CL_QUEUE_PROFILING_ENABLE : 0), result);
        });
      });
  set_hook<&Table::clCreateCommandQueueWithProperties>(inner, create_with_list);
  set_hook<&Table::clFinish>(inner, [](auto finish, cl_command_queue queue) {
    const cl_int result = finish(queue);
    if (result == CL_SUCCESS) {
      with_tracer([&](Tracer& tracer) { current_call->stream = tracer.ids.queue(queue).stream; });
    }
    return result;
  });
  inner.clGetCommandQueueInfo = get_queue_info;
  inner.clGetEventProfilingInfo = get_profiling_info;
  inner.clGetExtensionFunctionAddressForPlatform = get_extension;
}

}  // namespace igt::opencl
