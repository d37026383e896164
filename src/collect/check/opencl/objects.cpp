#include "collect/check/opencl/objects.h"

#include "base/process_memory.h"
#include "base/strings.h"
#include "collect/check/opencl/zones.h"

namespace igt::mem {

ContextTraits Objects::traits_of(cl_context context) {
  const auto devices = opencl::query_list<std::vector<cl_device_id>>(next.clGetContextInfo, context,
                                                                     CL_CONTEXT_DEVICES);
  ContextTraits traits;
  if (devices.empty()) return traits;
  const auto info = next.clGetDeviceInfo;
  traits.device_name = checker.stream.name_id(opencl::query_text(info, devices[0], CL_DEVICE_NAME));
  traits.only_device = devices.size() == 1 ? devices[0] : nullptr;
  traits.largest_bytes = kSaneBytes;
  // Other drivers for CPUs may copy the memory that they are given, or catch faults themselves.
  auto* const platform = query<cl_platform_id>(info, devices[0], CL_DEVICE_PLATFORM);
  traits.runs_in_process =
      GuardedMemory::may_catch_faults() &&
      contains(opencl::query_text(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME),
               "Portable Computing Language");
  for (cl_device_id device : devices) {
    traits.runs_in_process &=
        (query<cl_device_type>(info, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
    traits.alignment = std::max<uint64_t>(
        traits.alignment, query<cl_uint>(info, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
    traits.largest_bytes = std::min<uint64_t>(
        traits.largest_bytes, query<cl_ulong>(info, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  }
  return traits;
}

void Objects::add(const ObjectPointer& object) {
  checker.announce(object->allocation, traits_of(object->context).device_name);
  if (object->pages) watch_pages(*this, object);
  if (object->svm != nullptr) checker.registry()->add(object->allocation);
  const std::lock_guard lock(mutex);
  object->key = object->svm != nullptr ? object->allocation.base() : address_of(object->handle);
  if (object->svm != nullptr) object->span = object->allocation.limit() - object->key;
  known_.add(object);
}

ObjectPointer Objects::find(cl_mem handle) {
  const std::lock_guard lock(mutex);
  ObjectPointer object = known_.find(address_of(handle));
  return object && object->svm == nullptr ? object : nullptr;
}

ObjectPointer Objects::find_svm(const void* address) {
  const std::lock_guard lock(mutex);
  return known_.holding(address_of(address));
}

std::vector<ObjectPointer> Objects::all() {
  const std::lock_guard lock(mutex);
  return known_.within();
}

bool Objects::release(const ObjectPointer& object) {
  std::unique_lock lock(mutex);
  if (object->references == 0) return false;
  const auto ended = known_.drop_reference(object);
  lock.unlock();
  for (const ObjectPointer& each : ended) retire(each);
  return true;
}

bool Objects::report_if_released(const ObjectPointer& object, const char* call) {
  if (!object) return false;
  std::unique_lock lock(mutex);
  const AllocationFacts facts = object->allocation.facts_at(kNow);
  lock.unlock();
  if (facts.freed != 0) checker.report_call(FaultKind::kUseAfterFree, call, facts);
  return facts.freed != 0;
}

void Objects::retire(const ObjectPointer& object) {
  const uint32_t stack = checker.stacks.here();
  std::unique_lock lock(mutex);
  Allocation& allocation = object->allocation;
  if (allocation.died != 0) return;
  allocation.died = kNow;
  allocation.freed_by = stack;
  bool at_once = !quarantine_.could_hold(allocation.bytes);
  for (const Object* each = object.get(); each != nullptr; each = each->parent.get()) {
    at_once |= each->must_end_at_once || !quarantine_.could_hold(each->allocation.bytes);
  }
  const auto pages = object->pages;
  lock.unlock();

  if (object->svm != nullptr) {
    if (pages) check_zones_in_place(*this, object, nullptr);
    if (pages) pages->close_all();
    const auto registry = checker.registry();
    if (Allocation* entry = registry->outer_at(allocation.address))
      registry->free(*entry, stack, true);
  } else {
    checker.announce_release(allocation);
  }
  if (at_once) {
    destroy(object);
  } else {
    quarantine_.add(object, allocation.bytes);
    while (const auto oldest = quarantine_.take(false)) destroy(*oldest);
  }
}

bool Objects::empty_quarantine() {
  bool any = false;
  for (; const auto oldest = quarantine_.take(true); any = true) destroy(*oldest);
  return any;
}

void Objects::destroy(const ObjectPointer& object) {
  std::unique_lock lock(mutex);
  auto pages = std::exchange(object->pages, nullptr);
  known_.erase(object);
  lock.unlock();
  pages.reset();  // a buffer's stay until the driver has done with it
  if (object->svm == nullptr) {
    next.clReleaseMemObject(object->handle);
    if (object->padded != nullptr) next.clReleaseMemObject(object->padded);
    return;
  }
  {
    const auto registry = checker.registry();
    if (const Allocation* entry = registry->outer_at(object->allocation.address))
      registry->drop(*entry);
  }
  next.clSVMFree(object->context, object->svm);
  next.clReleaseContext(object->context);
}

}  // namespace igt::mem
