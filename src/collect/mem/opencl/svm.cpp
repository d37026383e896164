// Shared virtual memory.
#include "collect/mem/allocators/allocators.h"
#include "collect/mem/opencl/zones.h"

namespace igt::mem {
namespace {

uint64_t number_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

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
  const bool valid = object && object->allocation.address == number_of(address) &&
                     std::exchange(object->references, 0) > 0;
  lock.unlock();
  if (valid) return objects.retire(object);
  objects.checker.report_bad_free(call, number_of(address));
}

void check(Objects& objects, const char* call, const void* address, size_t bytes,
           FaultKind overrun) {
  if (!objects.checker.check_range(call, number_of(address), bytes, overrun)) return;
  const ObjectPointer object = objects.find_svm(address);
  const std::lock_guard lock(objects.mutex);
  if (object) object->overrun_by_copy = true;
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
        check(objects, "clEnqueueSVMMemcpy", to, bytes, FaultKind::kCopy);
        check(objects, "clEnqueueSVMMemcpy", from, bytes, FaultKind::kCopy);
        return real(queue, blocking, to, from, bytes, rest...);
      });
  set_checking_hook<&Table::clEnqueueSVMMemFill>(
      table, [](Objects& objects, auto real, cl_command_queue queue, void* to, const void* pattern,
                size_t pattern_bytes, size_t bytes, auto... rest) {
        check(objects, "clEnqueueSVMMemFill", to, bytes, FaultKind::kMemset);
        return real(queue, to, pattern, pattern_bytes, bytes, rest...);
      });
  set_checking_hook<&Table::clEnqueueSVMMap>(
      table, [](Objects& objects, auto real, cl_command_queue queue, cl_bool blocking,
                cl_map_flags flags, void* address, size_t bytes, auto... rest) {
        objects.checker.check_range("clEnqueueSVMMap", number_of(address), bytes, FaultKind::kCopy);
        return real(queue, blocking, flags, address, bytes, rest...);
      });
}

}  // namespace igt::mem
