// Follows kernels' arguments, so that each launch has the right zones checked after it.
#include "collect/mem/opencl/zones.h"

namespace igt::mem {
namespace {

// Those that clSetKernelExecInfo names come after the real ones.
constexpr cl_uint kFirstIndirect = 1 << 16;

class Kernels {
 public:
  using Arguments = std::map<cl_uint, ObjectPointer>;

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

// `enqueue(event)` is the program's own call.
template <class Enqueue>
cl_int launch(Objects& objects, const char* call, cl_command_queue queue, cl_kernel kernel,
              cl_event* event_out, Enqueue enqueue) {
  Checker& checker = objects.checker;
  LastLaunch launch{opencl::query_text(next.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME),
                    checker.stacks.here()};
  launch.selected = checker.selects(launch.kernel);
  std::vector<ObjectPointer> touched;
  bool has_pages = false, is_possible = true;
  for (const auto& [index, object] : Kernels::of(objects).arguments_of(kernel)) {
    const ObjectPointer& root = object->parent ? object->parent : object;
    const bool is_gone = object->svm == nullptr && objects.find(object->handle) != object;
    std::unique_lock lock(objects.mutex);
    FaultMessage fault;
    fault.kind = FaultKind::kUseAfterFree;
    fault.host_stack = launch.stack;
    fault.allocation = object->allocation.facts_at(kNow);
    // Guard pages tell whether freed SVM is really touched, and where.
    const bool is_watched = object->svm != nullptr && root->pages;
    has_pages |= root->pages != nullptr;
    lock.unlock();
    if (fault.allocation.freed != 0 && !is_watched) {
      if (is_number(kernel, index)) continue;
      if (launch.selected) checker.report(fault, launch.kernel, call);
      is_possible &= !is_gone;
    } else if (std::count(touched.begin(), touched.end(), root) == 0) {
      if (is_pool(checker, *root))
        checker.unchecked("OpenCL kernels' accesses within the pool of a custom allocator");
      prepare_zones(objects, queue, *root, launch);
      touched.push_back(root);
    }
  }
  if (!is_possible) return CL_INVALID_MEM_OBJECT;  // the driver would crash
  if (has_pages) GuardedMemory::catch_faults();
  cl_event own_event = nullptr;
  cl_event* const event = event_out != nullptr ? event_out : &own_event;
  const cl_int result = enqueue(event);
  if (result != CL_SUCCESS) return result;
  guarded([&] {
    checker.count_launch(launch.selected);
    check_zones_after(objects, queue, *event, std::move(touched), launch);
    finish_zone_checks(objects);
  });
  if (own_event != nullptr) next.clReleaseEvent(own_event);
  return result;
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

void hook_kernels(cl_icd_dispatch& table) {
  using Table = cl_icd_dispatch;
  hook_arguments(table);
  set_checking_hook<&Table::clEnqueueNDRangeKernel>(
      table,
      [](Objects& objects, auto real, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
         auto offset, auto global, auto local, cl_uint waits, auto wait_list, cl_event* out) {
        return launch(objects, "clEnqueueNDRangeKernel", queue, kernel, out, [&](cl_event* event) {
          return real(queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
        });
      });
  set_checking_hook<&Table::clEnqueueTask>(table, [](Objects& objects, auto real,
                                                     cl_command_queue queue, cl_kernel kernel,
                                                     cl_uint waits, auto wait_list, cl_event* out) {
    return launch(objects, "clEnqueueTask", queue, kernel, out,
                  [&](cl_event* event) { return real(queue, kernel, waits, wait_list, event); });
  });
}

}  // namespace igt::mem
