// Follows kernels' arguments, so that each launch has the right zones checked after it.
#include "collect/check/opencl/kernels.h"

#include "collect/check/opencl/zones.h"

namespace igt::mem {
namespace {

// Those that clSetKernelExecInfo names come after the real ones.
constexpr cl_uint kFirstIndirect = 1 << 16;

class Kernels {
 public:
  using Arguments = KernelLaunch::Arguments;

  explicit Kernels(Objects& /*owner*/) {}
  static Kernels& of(Objects& objects) { return *of_this_process<Kernels>(&objects); }

  template <class Change>
  void change(cl_kernel kernel, Change apply) {
    const std::lock_guard lock(mutex_);
    apply(arguments_[kernel]);
    if (arguments_[kernel].empty()) arguments_.erase(kernel);
  }

  void set(cl_kernel kernel, cl_uint index, const ObjectPointer& object) {
    change(kernel, [&](Arguments& all) {
      all.erase(index);
      if (object) all[index] = object;
    });
  }

  void reset(cl_kernel kernel, Arguments to = {}) {
    change(kernel, [&](Arguments& all) { all.swap(to); });
  }

  Arguments arguments_of(cl_kernel kernel) {
    Arguments copy;
    change(kernel, [&](const Arguments& all) { copy = all; });
    return copy;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<cl_kernel, Arguments> arguments_;
};

// A number can equal a handle. Not every driver says what an argument is.
bool is_number(cl_kernel kernel, cl_uint index) {
  return index < kFirstIndirect &&
         query<cl_kernel_arg_address_qualifier>(next.clGetKernelArgInfo, kernel, index,
                                                CL_KERNEL_ARG_ADDRESS_QUALIFIER) ==
             CL_KERNEL_ARG_ADDRESS_PRIVATE;
}

bool is_pool(Checker& checker, const Object& object) {
  if (object.svm == nullptr) return false;
  const auto registry = checker.registry();
  const Allocation* found = registry->outer_at(object.allocation.address);
  return found != nullptr && found->is_pool;
}

// What one call of the program runs.
class Submission {
 public:
  Submission(Objects& objects, const char* call, cl_command_queue queue)
      : objects_(objects), call_(call), queue_(queue) {}

  // False where the driver would crash on it.
  bool prepare(const KernelLaunch& launch) {
    Checker& checker = objects_.checker;
    bool is_possible = true;
    for (const auto& [index, object] : launch.arguments) {
      if (!object) continue;
      const ObjectPointer& root = object->parent ? object->parent : object;
      const bool is_gone = object->svm == nullptr && objects_.find(object->handle) != object;
      std::unique_lock lock(objects_.mutex);
      MemoryError fault;
      fault.kind = FaultKind::kUseAfterFree;
      fault.host_stack = launch.origin.stack;
      fault.allocation = object->allocation.facts_at(kNow);
      // Guard pages tell whether freed SVM is really touched, and where.
      const bool is_watched = object->svm != nullptr && root->pages;
      has_pages |= root->pages != nullptr;
      lock.unlock();
      if (fault.allocation.freed != 0 && !is_watched) {
        if (is_number(launch.kernel, index)) continue;
        if (launch.origin.selected) checker.report(fault, launch.origin.kernel, call_);
        is_possible &= !is_gone;
      } else {
        touch(root, launch.origin);
      }
    }
    return is_possible;
  }

  // The zones do not tell which of several kernels wrote to them, so all are named.
  void check_after(cl_event event) {
    std::map<std::string, std::pair<LastLaunch, std::vector<ObjectPointer>>> by_kernels;
    for (const auto& [root, launches] : touched_) {
      LastLaunch blamed = *launches[0];
      for (size_t i = 1; i < launches.size(); ++i) {
        blamed.kernel += " or " + launches[i]->kernel;
        blamed.selected |= launches[i]->selected;
      }
      auto& group = by_kernels[blamed.kernel];
      group.first = blamed;
      group.second.push_back(root);
    }
    for (auto& [kernels, group] : by_kernels)
      check_zones_after(objects_, queue_, event, std::move(group.second), group.first);
    finish_zone_checks(objects_);
  }

  bool has_pages = false;

 private:
  void touch(const ObjectPointer& root, const LastLaunch& launch) {
    auto entry = std::find_if(touched_.begin(), touched_.end(),
                              [&](const auto& each) { return each.first == root; });
    if (entry == touched_.end()) entry = touched_.insert(entry, {root, {}});
    const auto is_same = [&](const LastLaunch* each) { return each->kernel == launch.kernel; };
    if (std::any_of(entry->second.begin(), entry->second.end(), is_same)) return;
    if (is_pool(objects_.checker, *root))
      objects_.checker.unchecked("OpenCL kernels' accesses within the pool of a custom allocator");
    prepare_zones(objects_, queue_, *root, launch);
    entry->second.push_back(&launch);
  }

  Objects& objects_;
  const char* call_;
  cl_command_queue queue_;
  std::vector<std::pair<ObjectPointer, std::vector<const LastLaunch*>>> touched_;
};

void count(Checker& checker, const KernelLaunch& launch) {
  const bool is_known = std::all_of(launch.arguments.begin(), launch.arguments.end(),
                                    [](const auto& each) { return each.second != nullptr; });
  if (is_known || !launch.origin.selected) return checker.count_launch(launch.origin.selected);
  count_unchecked(checker, "Kernels with an argument that an OpenCL extension function set");
}

void hook_arguments(cl_icd_dispatch& table) {
  using Table = cl_icd_dispatch;
  set_checking_hook<&Table::clSetKernelArg>(
      table, [](Objects& objects, auto real, cl_kernel kernel, cl_uint index, size_t bytes,
                const void* value) {
        const cl_int result = real(kernel, index, bytes, value);
        cl_mem handle = nullptr;
        if (value != nullptr && bytes == sizeof(void*)) std::memcpy(&handle, value, bytes);
        if (result == CL_SUCCESS) Kernels::of(objects).set(kernel, index, objects.find(handle));
        return result;
      });
  set_checking_hook<&Table::clSetKernelArgSVMPointer>(
      table, [](Objects& objects, auto real, cl_kernel kernel, cl_uint index, const void* address) {
        const cl_int result = real(kernel, index, address);
        if (result == CL_SUCCESS)
          Kernels::of(objects).set(kernel, index, objects.find_svm(address));
        return result;
      });
  set_checking_hook<&Table::clSetKernelExecInfo>(
      table, [](Objects& objects, auto real, cl_kernel kernel, cl_kernel_exec_info what,
                size_t bytes, const void* value) {
        const cl_int result = real(kernel, what, bytes, value);
        if (result != CL_SUCCESS || what != CL_KERNEL_EXEC_INFO_SVM_PTRS) return result;
        Kernels& kernels = Kernels::of(objects);
        kernels.change(kernel, [](Kernels::Arguments& all) {
          all.erase(all.lower_bound(kFirstIndirect), all.end());
        });
        for (cl_uint i = 0; i < bytes / sizeof(void*); ++i) {
          kernels.set(kernel, kFirstIndirect + i,
                      objects.find_svm(static_cast<void* const*>(value)[i]));
        }
        return result;
      });
  // A new kernel may get the handle of one that is gone.
  set_checking_hook<&Table::clCreateKernel>(table,
                                            [](Objects& objects, auto real, auto... arguments) {
                                              cl_kernel kernel = real(arguments...);
                                              Kernels::of(objects).reset(kernel);
                                              return kernel;
                                            });
  set_checking_hook<&Table::clCreateKernelsInProgram>(
      table, [](Objects& objects, auto real, cl_program program, cl_uint room, cl_kernel* kernels,
                cl_uint* count_out) {
        cl_uint own_count = 0;
        cl_uint* const count = count_out != nullptr ? count_out : &own_count;
        const cl_int result = real(program, room, kernels, count);
        for (cl_uint i = 0; result == CL_SUCCESS && kernels != nullptr && i < *count; ++i)
          Kernels::of(objects).reset(kernels[i]);
        return result;
      });
  set_checking_hook<&Table::clCloneKernel>(
      table, [](Objects& objects, auto real, cl_kernel from, cl_int* result) {
        cl_kernel kernel = real(from, result);
        if (kernel != nullptr)
          Kernels::of(objects).reset(kernel, Kernels::of(objects).arguments_of(from));
        return kernel;
      });
  set_checking_hook<&Table::clReleaseKernel>(
      table, [](Objects& objects, auto real, cl_kernel kernel) {
        if (query<cl_uint>(next.clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT) == 1)
          Kernels::of(objects).reset(kernel);
        return real(kernel);
      });
}

}  // namespace

KernelLaunch launch_of(Objects& objects, cl_kernel kernel) {
  LastLaunch origin{opencl::query_text(next.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME),
                    objects.checker.stacks.here()};
  origin.selected = objects.checker.selects(origin.kernel);
  return {kernel, origin, Kernels::of(objects).arguments_of(kernel)};
}

void set_unknown_argument(Objects& objects, cl_kernel kernel, cl_uint index) {
  Kernels::of(objects).change(kernel, [&](Kernels::Arguments& all) { all[index] = nullptr; });
}

cl_int check_launches(Objects& objects, const char* call, cl_command_queue queue,
                      const std::vector<KernelLaunch>& launches, cl_event* event_out,
                      const std::function<cl_int(cl_event*)>& enqueue) {
  Submission submission(objects, call, queue);
  for (const KernelLaunch& launch : launches) {
    if (!submission.prepare(launch)) return CL_INVALID_MEM_OBJECT;
  }
  if (submission.has_pages) GuardedMemory::catch_faults();
  cl_event own_event = nullptr;
  cl_event* const event = event_out != nullptr ? event_out : &own_event;
  const cl_int result = enqueue(event);
  if (result != CL_SUCCESS) return result;
  guarded([&] {
    for (const KernelLaunch& launch : launches) count(objects.checker, launch);
    submission.check_after(*event);
  });
  if (own_event != nullptr) next.clReleaseEvent(own_event);
  return result;
}

void count_unchecked(Checker& checker, const std::string& what, int64_t commands) {
  checker.unchecked(what);
  checker.stream.ring.write(Message::kActivity, ActivityMessage{0, 0, commands});
}

void hook_kernels(cl_icd_dispatch& table) {
  using Table = cl_icd_dispatch;
  hook_arguments(table);
  set_checking_hook<&Table::clEnqueueNDRangeKernel>(
      table,
      [](Objects& objects, auto real, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
         auto offset, auto global, auto local, cl_uint waits, auto wait_list, cl_event* out) {
        return check_launches(objects, "clEnqueueNDRangeKernel", queue,
                              {launch_of(objects, kernel)}, out, [&](cl_event* event) {
                                return real(queue, kernel, dimensions, offset, global, local, waits,
                                            wait_list, event);
                              });
      });
  set_checking_hook<&Table::clEnqueueTask>(
      table, [](Objects& objects, auto real, cl_command_queue queue, cl_kernel kernel,
                cl_uint waits, auto wait_list, cl_event* out) {
        return check_launches(
            objects, "clEnqueueTask", queue, {launch_of(objects, kernel)}, out,
            [&](cl_event* event) { return real(queue, kernel, waits, wait_list, event); });
      });
}

}  // namespace igt::mem
