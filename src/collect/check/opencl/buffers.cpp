// Makes and releases memory objects. The program sees its own sizes, offsets and flags.
#include "collect/check/allocators/allocators.h"
#include "collect/check/opencl/zones.h"

namespace igt::mem {
namespace {

constexpr cl_mem_flags kHostMemory =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags kHostAccess =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags kKernelAccess = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;

ObjectPointer new_object(cl_context context, Memory memory, cl_mem_flags flags, uint64_t bytes) {
  auto object = std::make_shared<Object>();
  object->context = context;
  object->flags = flags;
  object->must_end_at_once = (flags & CL_MEM_USE_HOST_PTR) != 0;
  object->allocation.memory = memory;
  object->allocation.address = kNoAddress;
  object->allocation.bytes = bytes;
  return object;
}

cl_mem answer(cl_mem handle, cl_int result, cl_int* result_out) {
  if (result_out != nullptr) *result_out = result;
  return handle;
}

bool pad_with_pages(Object& buffer, const ContextTraits& traits, const void* content) {
  using Pages = std::shared_ptr<GuardedMemory>;
  Pages pages = GuardedMemory::make(buffer.allocation.bytes, traits.alignment, nullptr);
  if (!pages) return false;
  const Allocation& layout = pages->layout();
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  auto* const data = reinterpret_cast<void*>(layout.address);
  buffer.handle =
      next.clCreateBuffer(buffer.context, (buffer.flags & ~kHostMemory) | CL_MEM_USE_HOST_PTR,
                          layout.bytes, data, nullptr);
  if (buffer.handle == nullptr) return false;
  const auto let_go = [](cl_mem, void* held) { delete static_cast<Pages*>(held); };
  next.clSetMemObjectDestructorCallback(buffer.handle, let_go, new Pages(pages));
  buffer.allocation = layout;
  buffer.allocation.memory = Memory::kBuffer;
  buffer.pages = std::move(pages);
  return mark_zones(buffer, nullptr, content);
}

bool pad_with_parent(Object& buffer, const ContextTraits& traits, uint64_t zone,
                     const void* content) {
  Allocation& layout = buffer.allocation;
  zone = round_up(zone, traits.alignment);
  if (traits.only_device == nullptr) return false;
  buffer.padded = next.clCreateBuffer(buffer.context, buffer.flags & CL_MEM_ALLOC_HOST_PTR,
                                      layout.bytes + 2 * zone, nullptr, nullptr);
  if (buffer.padded == nullptr) return false;
  layout.before = layout.after = zone;
  const cl_buffer_region region{zone, layout.bytes};
  if (mark_zones(buffer, traits.only_device, content)) {
    buffer.handle = next.clCreateSubBuffer(buffer.padded, buffer.flags & ~kHostMemory,
                                           CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  }
  if (buffer.handle != nullptr) return true;
  next.clReleaseMemObject(std::exchange(buffer.padded, nullptr));
  layout.before = layout.after = 0;
  return false;
}

// A call that is wrong is left to the driver, which has the error for it.
bool pad(Objects& objects, Object& buffer, const void* host) {
  const ContextTraits traits = objects.traits_of(buffer.context);
  const uint64_t bytes = buffer.allocation.bytes;
  const bool plain = (buffer.flags & ~(kKernelAccess | kHostAccess | CL_MEM_ALLOC_HOST_PTR |
                                       CL_MEM_COPY_HOST_PTR)) == 0;
  const bool contradictory = __builtin_popcountl(buffer.flags & kKernelAccess) > 1 ||
                             __builtin_popcountl(buffer.flags & kHostAccess) > 1;
  if (!plain || contradictory ||
      (host != nullptr) != ((buffer.flags & CL_MEM_COPY_HOST_PTR) != 0) || bytes == 0 ||
      bytes > traits.largest_bytes) {
    return false;
  }
  const bool has_pages = traits.runs_in_process && pad_with_pages(buffer, traits, host);
  if (!has_pages && !pad_with_parent(buffer, traits, objects.checker.settings.red_zone_bytes, host))
    return false;
  say_what_is_unseen(objects.checker, has_pages);
  return true;
}

// `create(result)` is the program's own call.
template <class Create>
cl_mem create_plain(Objects& objects, const ObjectPointer& object, cl_int* result_out,
                    Create create) {
  cl_int result = CL_SUCCESS;
  const auto lacks_memory = [&] {
    return result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_RESOURCES ||
           result == CL_OUT_OF_HOST_MEMORY;
  };
  object->handle = create(&result);
  if (lacks_memory() && objects.empty_quarantine()) object->handle = create(&result);
  Allocation& allocation = object->allocation;
  if (object->handle != nullptr) {
    if (allocation.bytes == 0)
      allocation.bytes = query<size_t>(next.clGetMemObjectInfo, object->handle, CL_MEM_SIZE);
    objects.add(object);
  } else if (allocation.bytes > 0 && !object->parent &&
             (lacks_memory() || result == CL_INVALID_BUFFER_SIZE)) {
    objects.checker.announce_failure(allocation.bytes,
                                     objects.traits_of(object->context).device_name,
                                     opencl::error_name(result));
  }
  return answer(object->handle, result, result_out);
}

template <class Create>
cl_mem create_buffer(Objects& objects, cl_context context, cl_mem_flags flags, size_t bytes,
                     const void* host, bool may_pad, cl_int* result_out, Create create) {
  hook_allocators();
  const cl_int refusal =
      (flags & CL_MEM_USE_HOST_PTR) != 0 ? check_buffer_over_svm(objects, host, bytes) : CL_SUCCESS;
  if (refusal != CL_SUCCESS) return answer(nullptr, refusal, result_out);
  const auto buffer = new_object(context, Memory::kBuffer, flags, bytes);
  if (may_pad && pad(objects, *buffer, host)) {
    objects.add(buffer);
    return answer(buffer->handle, CL_SUCCESS, result_out);
  }
  cl_mem handle = create_plain(objects, buffer, result_out, create);
  if (handle == nullptr) return nullptr;
  objects.checker.unchecked(
      (flags & CL_MEM_USE_HOST_PTR) != 0
          ? "Kernels' accesses to buffers made with CL_MEM_USE_HOST_PTR, which igt cannot pad"
          : "Kernels' accesses to buffers that igt could not pad: those with properties or a "
            "vendor's flags, of the largest size, or in a context of several GPUs");
  return handle;
}

template <class Create>
cl_mem create_image(Objects& objects, cl_context context, cl_mem_flags flags, cl_mem storage,
                    cl_int* result_out, Create create) {
  const ObjectPointer parent = objects.find(storage);
  objects.report_if_released(parent, "clCreateImage");
  const auto image = new_object(context, parent ? Memory::kSubBuffer : Memory::kImage, flags, 0);
  image->parent = parent;
  objects.checker.unchecked("Kernels' accesses to images and pipes");
  return create_plain(objects, image, result_out, create);
}

// Drivers differ in how much of the standard they enforce: NVIDIA's lets a sub-buffer end past its
// parent. So this asks about a buffer with no padding.
cl_int refusal_without_igt(const Object& parent, cl_mem_flags flags, cl_buffer_region region) {
  cl_mem whole = next.clCreateBuffer(parent.context, parent.flags & (kKernelAccess | kHostAccess),
                                     parent.allocation.bytes, nullptr, nullptr);
  if (whole == nullptr) return CL_INVALID_VALUE;
  cl_int result = CL_SUCCESS;
  cl_mem part =
      next.clCreateSubBuffer(whole, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &result);
  if (part != nullptr) next.clReleaseMemObject(part);
  next.clReleaseMemObject(whole);
  return result;
}

cl_mem create_sub_buffer(Objects& objects, cl_mem handle, cl_mem_flags flags,
                         cl_buffer_create_type type, const void* info, cl_int* result_out) {
  const ObjectPointer parent = objects.find(handle);
  if (!parent || info == nullptr || type != CL_BUFFER_CREATE_TYPE_REGION) {
    return next.clCreateSubBuffer(handle, flags, type, info, result_out);
  }
  objects.report_if_released(parent, "clCreateSubBuffer");
  auto region = *static_cast<const cl_buffer_region*>(info);
  const auto part = new_object(parent->context, Memory::kSubBuffer, flags, region.size);
  part->parent = parent;
  part->origin = region.origin;
  if (parent->padded != nullptr) {
    // A sub-buffer cannot have sub-buffers, so it is cut from igt's buffer, by the program's rules.
    bool allowed = parent->allocation.holds(kNoAddress + region.origin, region.size);
    for (const cl_mem_flags kind : {kKernelAccess, kHostAccess}) {
      const cl_mem_flags limit = parent->flags & kind & ~cl_mem_flags{CL_MEM_READ_WRITE};
      if ((flags & kind) == 0) flags |= limit;
      allowed &= limit == 0 || (flags & kind) == limit || (flags & kind) == CL_MEM_HOST_NO_ACCESS;
    }
    const cl_int refusal = allowed ? CL_SUCCESS : refusal_without_igt(*parent, part->flags, region);
    if (refusal != CL_SUCCESS) return answer(nullptr, refusal, result_out);
    handle = parent->padded;
    region.origin += parent->allocation.before;
  }
  objects.checker.unchecked("Accesses that leave a sub-buffer and stay in its parent");
  return create_plain(objects, part, result_out, [&](cl_int* result) {
    return next.clCreateSubBuffer(handle, flags, type, &region, result);
  });
}

// The driver holds one reference for all of the program's, so that a spare release harms nothing.
cl_int count_reference(Objects& objects, cl_mem handle, int change) {
  const ObjectPointer object = objects.find(handle);
  if (!object) return change > 0 ? next.clRetainMemObject(handle) : next.clReleaseMemObject(handle);
  if (change < 0 && objects.release(object)) return CL_SUCCESS;
  std::unique_lock lock(objects.mutex);
  const AllocationFacts facts = object->allocation.facts_at(kNow);
  if (change > 0 && !object->has_ended() && facts.freed == 0) {
    ++object->references;
    return CL_SUCCESS;
  }
  lock.unlock();
  objects.checker.report_call(change > 0 ? FaultKind::kUseAfterFree : FaultKind::kDoubleFree,
                              change > 0 ? "clRetainMemObject" : "clReleaseMemObject", facts);
  return CL_INVALID_MEM_OBJECT;
}

template <class Value, class Change>
void amend(void* value, Change change) {
  Value amended;
  std::memcpy(&amended, value, sizeof amended);  // NOLINT(bugprone-sizeof-expression)
  amended = change(amended);
  std::memcpy(value, &amended, sizeof amended);  // NOLINT(bugprone-sizeof-expression)
}

// Drivers differ in the flags that they add and hand down, so this asks about a byte with no
// padding.
cl_mem_flags flags_without_igt(const Object& root, const Object& object, cl_mem_flags padded) {
  char byte = 0;
  cl_mem whole =
      next.clCreateBuffer(root.context, root.flags, 1,
                          (root.flags & CL_MEM_COPY_HOST_PTR) != 0 ? &byte : nullptr, nullptr);
  if (whole == nullptr) return padded;
  const cl_buffer_region all{0, 1};
  cl_mem part = object.parent ? next.clCreateSubBuffer(whole, object.flags,
                                                       CL_BUFFER_CREATE_TYPE_REGION, &all, nullptr)
                              : nullptr;
  const auto flags =
      query<cl_mem_flags>(next.clGetMemObjectInfo, part != nullptr ? part : whole, CL_MEM_FLAGS);
  if (part != nullptr) next.clReleaseMemObject(part);
  next.clReleaseMemObject(whole);
  return flags;
}

void amend_info(Objects& objects, const Object& object, cl_mem_info what, void* value) {
  const Object& root = object.parent ? *object.parent : object;
  std::unique_lock lock(objects.mutex);
  const bool padded = root.padded != nullptr || root.pages;
  const auto references = static_cast<cl_uint>(object.references + object.children);
  lock.unlock();
  if (what == CL_MEM_REFERENCE_COUNT) {
    amend<cl_uint>(value, [&](cl_uint) { return references; });
  } else if (!padded && what == CL_MEM_USES_SVM_POINTER) {
    // The driver may know SVM only by the address that it gave out.
    const void* host = query<void*>(next.clGetMemObjectInfo, object.handle, CL_MEM_HOST_PTR);
    if (objects.find_svm(host)) amend<cl_bool>(value, [](cl_bool) { return CL_TRUE; });
  } else if (padded && what == CL_MEM_FLAGS) {
    amend<cl_mem_flags>(value,
                        [&](cl_mem_flags flags) { return flags_without_igt(root, object, flags); });
  } else if (padded && what == CL_MEM_HOST_PTR) {
    amend<void*>(value, [](void*) { return nullptr; });
  } else if (padded && what == CL_MEM_OFFSET) {
    amend<size_t>(value, [&](size_t) { return object.origin; });
  } else if (padded && what == CL_MEM_ASSOCIATED_MEMOBJECT) {
    amend<cl_mem>(value, [&](cl_mem) { return object.parent ? root.handle : nullptr; });
  }
}

void hook_images(cl_icd_dispatch& table) {
  using Table = cl_icd_dispatch;
  set_checking_hook<&Table::clCreateImage>(
      table, [](Objects& objects, auto real, cl_context context, cl_mem_flags flags, auto format,
                const cl_image_desc* shape, void* host, cl_int* out) {
        return create_image(
            objects, context, flags, shape != nullptr ? shape->buffer : nullptr, out,
            [&](cl_int* result) { return real(context, flags, format, shape, host, result); });
      });
  set_checking_hook<&Table::clCreateImageWithProperties>(
      table,
      [](Objects& objects, auto real, cl_context context, auto properties, cl_mem_flags flags,
         auto format, const cl_image_desc* shape, void* host, cl_int* out) {
        return create_image(objects, context, flags, shape != nullptr ? shape->buffer : nullptr,
                            out, [&](cl_int* result) {
                              return real(context, properties, flags, format, shape, host, result);
                            });
      });
  const auto with_own_storage = [](Objects& objects, auto real, cl_context context,
                                   cl_mem_flags flags, auto... rest) {
    const std::tuple given(context, flags, rest...);
    constexpr size_t kLast = sizeof...(rest) + 1;
    return create_image(objects, context, flags, nullptr, std::get<kLast>(given),
                        [&](cl_int* result) {
                          auto all = given;
                          std::get<kLast>(all) = result;
                          return std::apply(real, all);
                        });
  };
  set_checking_hook<&Table::clCreateImage2D>(table, with_own_storage);
  set_checking_hook<&Table::clCreateImage3D>(table, with_own_storage);
  set_checking_hook<&Table::clCreatePipe>(table, with_own_storage);
}

}  // namespace

void hook_buffers(cl_icd_dispatch& table) {
  using Table = cl_icd_dispatch;
  hook_images(table);
  set_checking_hook<&Table::clCreateBuffer>(table, [](Objects& objects, auto real,
                                                      cl_context context, cl_mem_flags flags,
                                                      size_t bytes, void* host, cl_int* out) {
    return create_buffer(objects, context, flags, bytes, host, true, out,
                         [&](cl_int* result) { return real(context, flags, bytes, host, result); });
  });
  set_checking_hook<&Table::clCreateBufferWithProperties>(
      table, [](Objects& objects, auto real, cl_context context, auto properties,
                cl_mem_flags flags, size_t bytes, void* host, cl_int* out) {
        return create_buffer(
            objects, context, flags, bytes, host, properties == nullptr, out,
            [&](cl_int* result) { return real(context, properties, flags, bytes, host, result); });
      });
  set_checking_hook<&Table::clCreateSubBuffer>(table,
                                               [](Objects& objects, auto, auto... arguments) {
                                                 return create_sub_buffer(objects, arguments...);
                                               });
  set_checking_hook<&Table::clRetainMemObject>(table, [](Objects& objects, auto, cl_mem handle) {
    return count_reference(objects, handle, 1);
  });
  set_checking_hook<&Table::clReleaseMemObject>(table, [](Objects& objects, auto, cl_mem handle) {
    return count_reference(objects, handle, -1);
  });
  // Or the next kernel would be blamed for what the host wrote.
  set_checking_hook<&Table::clEnqueueUnmapMemObject>(
      table, [](Objects& objects, auto real, cl_command_queue queue, cl_mem handle, auto... rest) {
        if (const ObjectPointer object = objects.find(handle)) {
          const LastLaunch host{"", LaunchSite::now_at(objects.checker.stacks.here())};
          check_zones_in_place(objects, object, &host);
        }
        return real(queue, handle, rest...);
      });
  set_checking_hook<&Table::clSetMemObjectDestructorCallback>(
      table, [](Objects& objects, auto real, cl_mem handle, auto... rest) {
        if (const ObjectPointer object = objects.find(handle)) {
          const std::lock_guard lock(objects.mutex);
          object->must_end_at_once = true;
        }
        return real(handle, rest...);
      });
  set_checking_hook<&Table::clGetMemObjectInfo>(
      table, [](Objects& objects, auto real, cl_mem handle, cl_mem_info what, size_t room,
                void* value, size_t* needed) {
        const cl_int result = real(handle, what, room, value, needed);
        const ObjectPointer object = objects.find(handle);
        if (object && result == CL_SUCCESS && value != nullptr)
          amend_info(objects, *object, what, value);
        return result;
      });
}

}  // namespace igt::mem
