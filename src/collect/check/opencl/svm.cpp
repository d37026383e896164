// Shared virtual memory.
#include "collect/check/allocators/allocators.h"
#include "collect/check/opencl/zones.h"

namespace igt::mem {
namespace {

bool allocate_padded(Objects& objects, Object& object, size_t bytes, cl_uint alignment) {
  const ContextTraits traits = objects.traits_of(object.context);
  const uint64_t step = std::max<uint64_t>(traits.alignment, alignment);
  Allocation& layout = object.allocation;
  if (bytes == 0 || bytes >= kSaneBytes || in_allocator) return false;
  const uint64_t zone = round_up(objects.checker.settings.red_zone_bytes, step);
  const uint64_t room =
      traits.runs_in_process ? GuardedMemory::footprint(bytes, step) : bytes + 2 * zone;
  object.svm = next.clSVMAlloc(object.context, object.flags, room, alignment);
  if (object.svm == nullptr) return false;
  if (traits.runs_in_process) object.pages = GuardedMemory::make(bytes, step, object.svm);
  if (object.pages) {
    layout = object.pages->layout();
  } else {
    layout.address = number_of(object.svm) + zone;
    layout.before = layout.after = zone;
  }
  const bool fits = object.pages || (traits.only_device != nullptr && room >= bytes + 2 * zone);
  layout.bytes = bytes;
  if (fits && mark_zones(object, traits.only_device, nullptr)) {
    say_what_is_unseen(objects.checker, object.pages != nullptr);
    return true;
  }
  next.clSVMFree(object.context, object.svm);
  return false;
}

void* allocate(Objects& objects, cl_context context, cl_svm_mem_flags flags, size_t bytes,
               cl_uint alignment) {
  hook_allocators();
  const auto object = std::make_shared<Object>();
  object->context = context;
  object->flags = flags;
  Allocation& allocation = object->allocation;
  if (!allocate_padded(objects, *object, bytes, alignment)) {
    object->svm = next.clSVMAlloc(context, flags, bytes, alignment);
    if (object->svm == nullptr && objects.empty_quarantine()) {
      object->svm = next.clSVMAlloc(context, flags, bytes, alignment);
    }
    if (object->svm == nullptr) {
      if (bytes > 0)
        objects.checker.announce_failure(bytes, objects.traits_of(context).device_name,
                                         "clSVMAlloc returned null");
      return nullptr;
    }
    allocation = {number_of(object->svm), bytes};
  }
  allocation.memory = Memory::kSvm;
  next.clRetainContext(context);  // it may be freed after the program has released that
  objects.add(object);
  return static_cast<char*>(object->svm) + (allocation.address - number_of(object->svm));
}

void release(Objects& objects, const char* call, void* address) {
  if (address == nullptr) return;
  const ObjectPointer object = objects.find_svm(address);
  std::unique_lock lock(objects.mutex);
  const bool is_its_start = object && object->allocation.address == number_of(address);
  lock.unlock();
  if (is_its_start && objects.release(object)) return;
  objects.checker.report_bad_free(call, number_of(address));
}

// A call that touches two bytes at `svm`.
using Probe = cl_int (*)(cl_context context, cl_command_queue queue, void* svm);

// Some drivers refuse a range that leaves an SVM allocation, which they cannot see under padding.
// So this tries the same call on one byte with none. The second byte is within its alignment.
cl_int refusal_without_igt(cl_context context, Probe probe) {
  const auto devices = opencl::query_list<std::vector<cl_device_id>>(next.clGetContextInfo, context,
                                                                     CL_CONTEXT_DEVICES);
  cl_command_queue queue =
      devices.empty() ? nullptr : next.clCreateCommandQueue(context, devices[0], 0, nullptr);
  if (queue == nullptr) return CL_SUCCESS;
  void* byte = next.clSVMAlloc(context, CL_MEM_READ_WRITE, 1, 0);
  const cl_int result = byte != nullptr ? probe(context, queue, byte) : CL_SUCCESS;
  next.clFinish(queue);
  if (byte != nullptr) next.clSVMFree(context, byte);
  next.clReleaseCommandQueue(queue);
  return result;
}

constexpr std::array<char, 2> kTwoBytes{};

cl_int probe_copy(cl_context /*context*/, cl_command_queue queue, void* svm) {
  return next.clEnqueueSVMMemcpy(queue, CL_TRUE, svm, kTwoBytes.data(), 2, 0, nullptr, nullptr);
}

cl_int probe_fill(cl_context /*context*/, cl_command_queue queue, void* svm) {
  return next.clEnqueueSVMMemFill(queue, svm, kTwoBytes.data(), 1, 2, 0, nullptr, nullptr);
}

cl_int probe_map(cl_context /*context*/, cl_command_queue queue, void* svm) {
  const cl_int result =
      next.clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, svm, 2, 0, nullptr, nullptr);
  if (result == CL_SUCCESS) next.clEnqueueSVMUnmap(queue, svm, 0, nullptr, nullptr);
  return result;
}

cl_int probe_migration(cl_context /*context*/, cl_command_queue queue, void* svm) {
  const void* address = svm;
  const size_t bytes = 2;
  return next.clEnqueueSVMMigrateMem(queue, 1, &address, &bytes, 0, 0, nullptr, nullptr);
}

cl_int probe_buffer(cl_context context, cl_command_queue /*queue*/, void* svm) {
  cl_int result = CL_SUCCESS;
  if (cl_mem buffer = next.clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 2, svm, &result))
    next.clReleaseMemObject(buffer);
  return result;
}

// Reports a bad range, and gives the error that the driver has for it without igt, if any.
cl_int check(Objects& objects, const char* call, const void* address, size_t bytes, Probe probe,
             FaultKind overrun = FaultKind::kCopy) {
  if (!objects.checker.check_range(call, number_of(address), bytes, overrun)) return CL_SUCCESS;
  const ObjectPointer object = objects.find_svm(address);
  if (!object) return CL_SUCCESS;
  std::unique_lock lock(objects.mutex);
  // The driver knows nothing of the blocks in a pool.
  const bool leaves_it = !object->allocation.holds(number_of(address), bytes);
  lock.unlock();
  const cl_int refusal = leaves_it ? refusal_without_igt(object->context, probe) : CL_SUCCESS;
  lock.lock();
  object->overrun_by_copy |= refusal == CL_SUCCESS && (probe == probe_copy || probe == probe_fill);
  return refusal;
}

void CL_CALLBACK release_enqueued(cl_command_queue /*queue*/, cl_uint count, void** addresses,
                                  void* objects) {
  guarded([&] {
    for (cl_uint i = 0; i < count; ++i)
      release(*static_cast<Objects*>(objects), "clEnqueueSVMFree", addresses[i]);
  });
}

}  // namespace

void hook_svm(cl_icd_dispatch& table) {
  using Table = cl_icd_dispatch;
  set_checking_hook<&Table::clSVMAlloc>(table, [](Objects& objects, auto, auto... arguments) {
    return allocate(objects, arguments...);
  });
  set_checking_hook<&Table::clSVMFree>(table,
                                       [](Objects& objects, auto, cl_context, void* address) {
                                         release(objects, "clSVMFree", address);
                                       });
  set_checking_hook<&Table::clEnqueueSVMFree>(
      table, [](Objects& objects, auto real, cl_command_queue queue, cl_uint count,
                void** addresses, auto callback, void* data, auto... rest) {
        return callback != nullptr
                   ? real(queue, count, addresses, callback, data, rest...)
                   : real(queue, count, addresses, release_enqueued, &objects, rest...);
      });
  set_checking_hook<&Table::clEnqueueSVMMemcpy>(
      table, [](Objects& objects, auto real, cl_command_queue queue, cl_bool blocking, void* to,
                const void* from, size_t bytes, auto... rest) {
        const cl_int writing = check(objects, "clEnqueueSVMMemcpy", to, bytes, probe_copy);
        const cl_int reading = check(objects, "clEnqueueSVMMemcpy", from, bytes, probe_copy);
        const cl_int refusal = writing != CL_SUCCESS ? writing : reading;
        return refusal != CL_SUCCESS ? refusal : real(queue, blocking, to, from, bytes, rest...);
      });
  set_checking_hook<&Table::clEnqueueSVMMemFill>(
      table, [](Objects& objects, auto real, cl_command_queue queue, void* to, const void* pattern,
                size_t pattern_bytes, size_t bytes, auto... rest) {
        const cl_int refusal =
            check(objects, "clEnqueueSVMMemFill", to, bytes, probe_fill, FaultKind::kMemset);
        return refusal != CL_SUCCESS ? refusal
                                     : real(queue, to, pattern, pattern_bytes, bytes, rest...);
      });
  set_checking_hook<&Table::clEnqueueSVMMap>(
      table, [](Objects& objects, auto real, cl_command_queue queue, cl_bool blocking,
                cl_map_flags flags, void* address, size_t bytes, auto... rest) {
        const cl_int refusal = check(objects, "clEnqueueSVMMap", address, bytes, probe_map);
        return refusal != CL_SUCCESS ? refusal
                                     : real(queue, blocking, flags, address, bytes, rest...);
      });
  set_checking_hook<&Table::clEnqueueSVMMigrateMem>(
      table, [](Objects& objects, auto real, cl_command_queue queue, cl_uint count,
                const void** addresses, const size_t* sizes, auto... rest) {
        cl_int refusal = CL_SUCCESS;
        for (cl_uint i = 0; addresses && sizes && i < count && refusal == CL_SUCCESS; ++i)
          refusal =
              check(objects, "clEnqueueSVMMigrateMem", addresses[i], sizes[i], probe_migration);
        return refusal != CL_SUCCESS ? refusal : real(queue, count, addresses, sizes, rest...);
      });
}

cl_int check_buffer_over_svm(Objects& objects, const void* address, size_t bytes) {
  // A buffer over a whole pool is no overrun of its first block.
  const ObjectPointer object = objects.find_svm(address);
  if (!object || object->allocation.holds(number_of(address), bytes)) return CL_SUCCESS;
  return check(objects, "clCreateBuffer", address, bytes, probe_buffer);
}

}  // namespace igt::mem
