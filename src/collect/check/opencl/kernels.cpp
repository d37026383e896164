// Has the zones of each launch's arguments checked after it.
#include "collect/check/opencl/kernels.h"

#include "collect/check/opencl/zones.h"
#include "collect/opencl/objects.h"

namespace igt::mem {
namespace {

// An argument keeps the object that it was set to, whoever gets that handle later.
class CheckingObserver final : public opencl::Observer {
  bool wants_arguments() const override { return true; }

  void on_argument(opencl::KernelArgument& argument) override {
    Objects* objects = Objects::get();
    void* const pointer = argument.pointer();
    if (objects == nullptr || pointer == nullptr) return;
    argument.target =
        argument.is_svm ? objects->find_svm(pointer) : objects->find(static_cast<cl_mem>(pointer));
  }
};

// A number can equal a handle. Not every driver says what an argument is.
bool is_number(cl_kernel kernel, cl_uint index) {
  return index < opencl::KernelArgument::kFirstIndirect &&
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
      launch.origin.site.describe(fault);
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
      check_zones_after(objects_, queue_, event, std::move(group.second), group.first, unfinished_);
    unfinished_.clear();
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
    prepare_zones(objects_, queue_, *root, launch, unfinished_);
    entry->second.push_back(&launch);
  }

  Objects& objects_;
  const char* call_;
  cl_command_queue queue_;
  std::vector<std::pair<ObjectPointer, std::vector<const LastLaunch*>>> touched_;
  Unfinished unfinished_;
};

void count(Checker& checker, const KernelLaunch& launch) {
  const bool is_known = std::all_of(launch.arguments.begin(), launch.arguments.end(),
                                    [](const auto& each) { return each.second != nullptr; });
  if (is_known || !launch.origin.selected) return checker.count_launch(launch.origin.selected);
  count_unchecked(checker, "Kernels with an argument that an OpenCL extension function set");
}

}  // namespace

KernelLaunch launch_of(Objects& objects, cl_kernel kernel) {
  opencl::Objects* followed = opencl::Objects::get();
  auto known = followed != nullptr ? followed->kernel(kernel) : std::nullopt;
  if (!known)
    known.emplace().name =
        opencl::query_text(next.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
  KernelLaunch launch{kernel,
                      {known->name, LaunchSite::now_at(objects.checker.stacks.here(true)),
                       objects.checker.selects(known->name)},
                      {}};
  for (const auto& [index, argument] : known->arguments) {
    if (argument.target || argument.is_unknown)
      launch.arguments[index] = std::static_pointer_cast<Object>(argument.target);
  }
  return launch;
}

void set_unknown_argument(cl_kernel kernel, cl_uint index) {
  opencl::KernelArgument argument;
  argument.is_unknown = true;
  if (opencl::Objects* followed = opencl::Objects::get())
    followed->set_argument(kernel, index, std::move(argument));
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
  opencl::add_observer(*new CheckingObserver());
  opencl::follow_kernels(table);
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
