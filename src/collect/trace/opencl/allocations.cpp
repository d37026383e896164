#include "collect/trace/opencl/allocations.h"

#include <vector>

#include "collect/trace/opencl/tracer.h"

namespace igt::opencl {

void Allocations::send(MemoryEvent event, MemoryAction action) {
  event.start_ns = now_ns();
  event.action = action;
  event.correlation = current_call != nullptr ? current_call->correlation : 0;
  stream_.ring.write(Message::kMemoryEvent, event);
}

void Allocations::created(cl_mem object) {
  const auto get = next.clGetMemObjectInfo;
  auto* parent = query<cl_mem>(get, object, CL_MEM_ASSOCIATED_MEMOBJECT);
  if (parent == nullptr) {
    allocated(object, query<size_t>(get, object, CL_MEM_SIZE),
              query<cl_context>(get, object, CL_MEM_CONTEXT));
    return;
  }
  retained(parent);
  const std::lock_guard lock(mutex_);
  live_[object] = {{}, parent};
}

// OpenCL does not say which device of a context holds the memory, so it counts toward the first.
void Allocations::allocated(const void* address, size_t bytes, cl_context context) {
  const auto devices =
      query_list<std::vector<cl_device_id>>(next.clGetContextInfo, context, CL_CONTEXT_DEVICES);
  if (devices.empty()) return;
  MemoryEvent event;
  event.bytes = static_cast<int64_t>(bytes);
  event.address = reinterpret_cast<uintptr_t>(address);
  event.device = objects_.device(devices.front());
  event.context = objects_.context(context);
  event.kind = MemoryKind::kDevice;
  send(event, MemoryAction::kAllocate);
  const std::lock_guard lock(mutex_);
  live_[address] = {event};
}

void Allocations::retained(const void* address) {
  const std::lock_guard lock(mutex_);
  if (const auto known = live_.find(address); known != live_.end()) ++known->second.references;
}

void Allocations::released(const void* address) {
  const std::lock_guard lock(mutex_);
  for (auto known = live_.find(address); known != live_.end() && --known->second.references == 0;) {
    const Allocation allocation = live_.extract(known).mapped();
    if (allocation.parent == nullptr) send(allocation.event, MemoryAction::kFree);
    known = live_.find(allocation.parent);
  }
}

void Allocations::shared_allocated(const void* address, size_t bytes) {
  const std::lock_guard lock(mutex_);
  shared_blocks_[reinterpret_cast<uintptr_t>(address)] = bytes;
}

void Allocations::shared_released(const void* address) {
  const std::lock_guard lock(mutex_);
  shared_blocks_.erase(reinterpret_cast<uintptr_t>(address));
}

Direction Allocations::direction_of_copy(const void* target, const void* source) {
  const std::lock_guard lock(mutex_);
  const auto is_shared = [&](const void* pointer) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const auto after = shared_blocks_.upper_bound(address);
    return after != shared_blocks_.begin() &&
           address - std::prev(after)->first < std::prev(after)->second;
  };
  if (is_shared(source))
    return is_shared(target) ? Direction::kDeviceToDevice : Direction::kDeviceToHost;
  return is_shared(target) ? Direction::kHostToDevice : Direction::kHostToHost;
}

void Allocations::mapped(const void* address, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  mappings_.emplace(address, bytes);
}

int64_t Allocations::unmapped(const void* address) {
  const std::lock_guard lock(mutex_);
  const auto mapping = mappings_.extract(address);
  return mapping ? mapping.mapped() : 0;
}

namespace {

template <class Job>
void with_allocations(Job job) {
  with_tracer([&](Tracer& tracer) {
    if (tracer.stream.settings.all_work) job(tracer.allocations);
  });
}

void release_shared(const void* address) {
  with_allocations([&](Allocations& all) { all.released(address); });
  with_tracer([&](Tracer& tracer) { tracer.allocations.shared_released(address); });
}

template <auto... Member>
void hook_creation(cl_icd_dispatch& inner) {
  const auto hook = [](auto create, auto... arguments) {
    cl_mem object = create(arguments...);
    if (object != nullptr) with_allocations([&](Allocations& all) { all.created(object); });
    return object;
  };
  (set_hook<Member>(inner, hook), ...);
}

}  // namespace

void hook_memory(cl_icd_dispatch& inner) {
  using Table = cl_icd_dispatch;
  hook_creation<&Table::clCreateBuffer, &Table::clCreateBufferWithProperties,
                &Table::clCreateSubBuffer, &Table::clCreateImage, &Table::clCreateImage2D,
                &Table::clCreateImage3D, &Table::clCreateImageWithProperties, &Table::clCreatePipe>(
      inner);
  set_hook<&Table::clRetainMemObject>(inner, [](auto retain, cl_mem object) {
    with_allocations([&](Allocations& all) { all.retained(object); });
    return retain(object);
  });
  // Frees are noted first: afterwards another thread may get the same address.
  set_hook<&Table::clReleaseMemObject>(inner, [](auto release, cl_mem object) {
    with_allocations([&](Allocations& all) { all.released(object); });
    return release(object);
  });
  set_hook<&Table::clSVMAlloc>(inner, [](auto allocate, cl_context context, cl_svm_mem_flags flags,
                                         size_t bytes, cl_uint alignment) {
    void* address = allocate(context, flags, bytes, alignment);
    if (address != nullptr) {
      with_allocations([&](Allocations& all) { all.allocated(address, bytes, context); });
      with_tracer([&](Tracer& tracer) { tracer.allocations.shared_allocated(address, bytes); });
    }
    return address;
  });
  set_hook<&Table::clSVMFree>(inner, [](auto release, cl_context context, void* address) {
    release_shared(address);
    release(context, address);
  });
  set_hook<&Table::clEnqueueSVMFree>(inner, [](auto release, cl_command_queue queue, cl_uint count,
                                               void** addresses, auto callback, auto... rest) {
    // With a callback, the program frees them itself.
    for (cl_uint i = 0; callback == nullptr && addresses != nullptr && i < count; ++i) {
      release_shared(addresses[i]);
    }
    return release(queue, count, addresses, callback, rest...);
  });
}

}  // namespace igt::opencl
