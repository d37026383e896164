// Records the memory that the program holds, and keeps the tracer's ids in step with its kernels.
#include "collect/opencl/objects.h"
#include "collect/trace/opencl/tracer.h"

namespace igt::opencl {

namespace {

void send(Tracer& tracer, MemoryEvent event, MemoryAction action) {
  event.start_ns = now_ns();
  event.action = action;
  event.correlation = current_call != nullptr ? current_call->correlation : 0;
  tracer.stream.ring.write(Message::kMemoryEvent, event);
}

// OpenCL does not say which device of a context holds the memory, so it counts toward the first.
void record_allocation(Tracer& tracer, Object& object) {
  const auto devices = query_list<std::vector<cl_device_id>>(next.clGetContextInfo, object.context,
                                                             CL_CONTEXT_DEVICES);
  if (devices.empty()) return;
  MemoryEvent event;
  event.bytes = static_cast<int64_t>(object.bytes);
  event.address = object.key;
  event.device = tracer.ids.device(devices.front());
  event.context = tracer.ids.context(object.context);
  event.kind = MemoryKind::kDevice;
  send(tracer, event, MemoryAction::kAllocate);
  object.observed = event;
}

class TracingObserver final : public Observer {
  void on_created(Object& object, const char* /*call*/) override {
    with_tracer([&](Tracer& tracer) {
      if (object.kind == Object::kKernel) tracer.ids.forget(object.as<cl_kernel>());
      if (object.context != nullptr && tracer.stream.settings.all_work)
        record_allocation(tracer, object);
    });
  }

  void on_ended(const Object& object) override {
    if (const auto* event = std::any_cast<MemoryEvent>(&object.observed))
      with_tracer([&](Tracer& tracer) { send(tracer, *event, MemoryAction::kFree); });
  }

  void on_local_memory_changed(cl_kernel kernel) override {
    with_tracer([&](Tracer& tracer) { tracer.ids.forget(kernel); });
  }
};

}  // namespace

void hook_objects(cl_icd_dispatch& inner) {
  add_observer(*new TracingObserver());
  follow_memory(inner);
  follow_kernels(inner);
}

}  // namespace igt::opencl
