// What the checker knows of a process's OpenCL objects.
#pragma once

#include <list>

#include "collect/check/opencl/guard_pages.h"
#include "collect/check/quarantine.h"
#include "collect/opencl/extensions.h"
#include "collect/runtime/live_objects.h"

namespace igt::mem {

using opencl::next;
using opencl::query;

struct LastLaunch {
  std::string kernel;
  LaunchSite site;
  bool selected = true;  // by --kernel
};

// Whoever holds these says that the launches have yet to end.
using Unfinished = std::vector<std::shared_ptr<const LastLaunch>>;

// A buffer, an image or an SVM allocation. Its padding takes one of three forms: guard pages; a
// larger buffer, of which the program gets a sub-buffer; or a larger SVM allocation.
struct Object : LiveObject<Object> {
  // These never change once it is shared.
  cl_context context = nullptr;
  cl_mem handle = nullptr;
  cl_mem padded = nullptr;
  void* svm = nullptr;  // as the driver gave it
  cl_mem_flags flags = 0;
  size_t origin = 0;  // of a sub-buffer, in its parent

  // These, and its references, are under Objects::mutex.
  Allocation allocation;
  std::shared_ptr<GuardedMemory> pages;
  bool must_end_at_once = false;  // the program waits for its memory, or for a callback
  bool overrun_by_copy = false;   // and reported, so its zones say nothing new
  bool zones_closed = false;
  // For zones on a device: both as last read, or empty where they held only marks; how often they
  // have been marked again; and how often they had been by that read.
  std::string zones_seen;
  uint32_t repairs = 0, repairs_seen = 0;
  std::vector<LastLaunch> launches;                   // the latest of each kernel, the last last
  std::list<std::weak_ptr<const LastLaunch>> queued;  // in order; each expires once it has run
};
using ObjectPointer = std::shared_ptr<Object>;

// What the devices of a context allow.
struct ContextTraits {
  uint32_t device_name = 0;
  cl_device_id only_device = nullptr;  // null where there are several
  bool runs_in_process = false;
  uint64_t alignment = 128, largest_bytes = 0;
};

class Objects {
 public:
  explicit Objects(Checker& owner) : checker(owner), quarantine_(owner.settings.quarantine_bytes) {}
  static Objects* get() { return of_this_process<Objects>(Checker::get()); }

  ContextTraits traits_of(cl_context context);

  // Announces it, and makes it known by its handle or its address.
  void add(const ObjectPointer& object);

  // Those in quarantine are found too.
  ObjectPointer find(cl_mem handle);
  ObjectPointer find_svm(const void* address);

  // Reports where the object has been released, and returns whether it has.
  bool report_if_released(const ObjectPointer& object, const char* call);

  // Drops one of the program's references. False where it has none.
  bool release(const ObjectPointer& object);

  // False where it was empty.
  bool empty_quarantine();

  std::vector<ObjectPointer> all();

  Checker& checker;
  std::mutex mutex;  // no driver is called under it
  std::atomic<bool> has_user_events = false;
  std::atomic<bool> contexts_must_end = false;  // the program waits for their callbacks

 private:
  // It gives an object that has ended back to the driver, now or later.
  void retire(const ObjectPointer& object);
  void destroy(const ObjectPointer& object);

  LiveObjects<Object> known_;
  Quarantine<ObjectPointer> quarantine_;
};

// Like set_hook, for `hook(objects, driver_function, arguments...)`. With no igt listening, or no
// memory left for igt's own records, the call is left alone or fails as the driver's would.
template <auto Member, class Hook>
void set_checking_hook(cl_icd_dispatch& table, Hook hook) {
  opencl::set_hook<Member>(table, [hook](auto real, auto... arguments) {
    using Result = decltype(real(arguments...));
    try {
      Objects* objects = Objects::get();
      return objects != nullptr ? static_cast<Result>(hook(*objects, real, arguments...))
                                : real(arguments...);
    } catch (const std::exception&) {
      guarded([] { throw; });
      if constexpr (std::is_same_v<Result, cl_int>) return CL_OUT_OF_HOST_MEMORY;
      return Result();
    }
  });
}

void hook_buffers(cl_icd_dispatch& table);
void hook_copies(cl_icd_dispatch& table);
void hook_extensions(cl_icd_dispatch& table);
void hook_kernels(cl_icd_dispatch& table);
void hook_svm(cl_icd_dispatch& table);

// For the functions that put a copy or a fill in a command buffer.
bool is_recorded_copy(std::string_view function);
void check_recorded_copy(Objects& objects, const opencl::ExtensionCall& call);

// For a buffer over SVM. Reports an overrun, and gives what the driver would say to it.
cl_int check_buffer_over_svm(Objects& objects, const void* address, size_t bytes);

}  // namespace igt::mem
