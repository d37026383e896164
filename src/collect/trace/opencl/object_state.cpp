// Keeps igt's references out of the program's sight.
#include "collect/trace/opencl/tracer.h"

namespace igt::opencl {
namespace {

using Table = cl_icd_dispatch;

// An event may hold its queue, context, kernel and buffers, so igt lets go of finished ones first.
template <auto Member, cl_uint ReferenceCount>
void hook_reference_count(Table& inner) {
  set_hook<Member>(inner, [](auto get, auto object, cl_uint what, auto... rest) {
    if (what == ReferenceCount) {
      with_tracer([](Tracer& tracer) { tracer.pending.send_all_finished(); });
    }
    return get(object, what, rest...);
  });
}

cl_int get_event_info(cl_event event, cl_event_info what, size_t room, void* value, size_t* size) {
  cl_uint held = 0;
  if (what == CL_EVENT_REFERENCE_COUNT) {
    with_tracer([&](Tracer& tracer) { held = tracer.pending.references_to(event); });
  }
  const cl_int result = next.clGetEventInfo(event, what, room, value, size);
  if (held > 0 && result == CL_SUCCESS && value != nullptr) {
    auto& count = *static_cast<cl_uint*>(value);
    if (count > held) count -= held;
  }
  return result;
}

}  // namespace

void hook_object_state(cl_icd_dispatch& inner) {
  inner.clGetEventInfo = get_event_info;
  hook_reference_count<&Table::clGetContextInfo, CL_CONTEXT_REFERENCE_COUNT>(inner);
  hook_reference_count<&Table::clGetMemObjectInfo, CL_MEM_REFERENCE_COUNT>(inner);
  hook_reference_count<&Table::clGetKernelInfo, CL_KERNEL_REFERENCE_COUNT>(inner);
  set_hook<&Table::clReleaseContext>(inner, [](auto release, cl_context context) {
    with_tracer([](Tracer& tracer) { tracer.pending.send_finished(); });
    return release(context);
  });
}

}  // namespace igt::opencl
