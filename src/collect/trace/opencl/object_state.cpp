// Keeps igt's references out of the program's sight, and igt's caches in step with its objects.
#include <algorithm>

#include "collect/trace/opencl/tracer.h"

namespace igt::opencl {
namespace {

using Table = cl_icd_dispatch;

void forget(cl_kernel kernel) {
  with_tracer([&](Tracer& tracer) { tracer.objects.forget(kernel); });
}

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

// An argument with no value is __local, or else a null buffer, which has a handle's size.
bool is_local_argument(cl_kernel kernel, cl_uint index, size_t bytes) {
  return bytes != sizeof(cl_mem) ||
         (next.clGetKernelArgInfo != nullptr &&
          query<cl_kernel_arg_address_qualifier>(next.clGetKernelArgInfo, kernel, index,
                                                 CL_KERNEL_ARG_ADDRESS_QUALIFIER) ==
              CL_KERNEL_ARG_ADDRESS_LOCAL);
}

cl_int set_kernel_argument(cl_kernel kernel, cl_uint index, size_t bytes, const void* value) {
  const bool local =
      value == nullptr && kernel != nullptr && is_local_argument(kernel, index, bytes);
  if (local) with_tracer([&](Tracer& tracer) { tracer.objects.kernel(kernel); });
  const cl_int result = next.clSetKernelArg(kernel, index, bytes, value);
  if (local && result == CL_SUCCESS) {
    with_tracer([&](Tracer& tracer) { tracer.objects.set_local_argument(kernel, index, bytes); });
  }
  return result;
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

  set_hook<&Table::clCreateKernel>(inner, [](auto create, auto... arguments) {
    cl_kernel kernel = create(arguments...);
    forget(kernel);
    return kernel;
  });
  set_hook<&Table::clCloneKernel>(inner, [](auto clone, cl_kernel original, cl_int* result) {
    cl_kernel kernel = clone(original, result);
    with_tracer([&](Tracer& tracer) { tracer.objects.copy(original, kernel); });
    return kernel;
  });
  set_hook<&Table::clCreateKernelsInProgram>(
      inner, [](auto create, cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
        cl_uint own_count = 0;
        if (count == nullptr && kernels != nullptr) count = &own_count;
        const cl_int result = create(program, room, kernels, count);
        if (result == CL_SUCCESS && kernels != nullptr) {
          std::for_each(kernels, kernels + std::min(room, *count), forget);
        }
        return result;
      });
  inner.clSetKernelArg = set_kernel_argument;
}

}  // namespace igt::opencl
