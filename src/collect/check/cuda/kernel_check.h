#pragma once

#include <functional>

#include "collect/check/cuda/graphs.h"
#include "collect/check/cuda/launches.h"

namespace igt::mem {

// A way to find the faults of CUDA kernels.
class KernelCheck {
 public:
  virtual ~KernelCheck() = default;

  virtual bool wants_guard_pages() const { return false; }

  // It tells Graphs of each node that allocates or frees, as its graph is launched.
  virtual bool sees_nodes() const { return false; }

  // `run` is the program's call, on a stream that is not being captured.
  virtual CUresult launch(Launch& launch, CUstream stream,
                          const std::function<CUresult()>& run) = 0;

  // Before a launch that it is not to check.
  virtual void learn_variables() {}

  // Padded memory, in the current context, that the program has not been given yet.
  virtual void prepare(Allocation& /*allocation*/) {}

  // Memory that no kernel is using, and that is about to be freed. With `stays`, it is kept from
  // reuse.
  virtual void before_free(const Allocation& /*allocation*/, bool /*stays*/) {}

  // The program is out of memory in the current context. False where there was nothing to give.
  virtual bool give_back_memory() { return false; }

  // It may be called from the driver, so it must not call that.
  virtual void context_ended(CUcontext /*context*/) {}

  // A context, or with null the process, may be about to end.
  virtual void before_end(CUcontext /*context*/) {}

  // Reports what has been found so far. It returns the error that the driver owes the program, if
  // a kernel has been stopped and the driver will not say so.
  virtual CUresult collect() = 0;

  // The GPU has outlived all that was collected.
  virtual void gpu_went_on() { found_ = false; }

  // The GPU has stopped, with an error that is `of_memory` or says less. Returns whether an access
  // that can have stopped it has been reported.
  virtual bool explain_stop(bool /*of_memory*/) { return found_; }

  // A stack with a frame for each of a kernel's trap instructions. 0 where it has none, or its code
  // is not known.
  virtual uint32_t stack_of_traps(const KernelRun& /*run*/) { return 0; }

 protected:
  std::atomic<bool> found_ = false;
};

// Null where it cannot start, after saying why. `on_context_end` is called for each that ends.
std::unique_ptr<KernelCheck> start_exact_check(
    Checker& checker, Launches& launches, Graphs& graphs,
    const std::function<void(CUcontext)>& on_context_end);

// Without guard pages it has only red zones.
std::unique_ptr<KernelCheck> start_guard_check(Checker& checker, Launches& launches,
                                               bool has_pages);

// Set in igt's hooks and callbacks. The driver and NVIDIA's tools may call hooked functions too.
extern thread_local bool in_hook;

// Set while igt itself has the driver allocate or free something that it will track, or own.
extern thread_local bool in_tracked_call;

// Set while igt loads a kernel that has inline checks.
extern thread_local bool is_loading_rewritten;

class TrackedCall {
 public:
  TrackedCall() = default;
  TrackedCall(const TrackedCall&) = delete;
  TrackedCall& operator=(const TrackedCall&) = delete;
  ~TrackedCall() { in_tracked_call = before_; }

 private:
  const bool before_ = std::exchange(in_tracked_call, true);
};

// Makes memory that igt did not see being allocated valid, unless some of it is known already.
void add_untracked(Checker& checker, Memory memory, uint64_t address, uint64_t bytes,
                   CUcontext context);

// Ends it again. Anything else at that address is left alone.
void remove_untracked(Checker& checker, Memory memory, uint64_t address);

constexpr const char* kPoolsNote =
    "A use of a freed tensor or block once its pool has handed that memory out again, and the "
    "blocks of an allocator that igt was not told of";

constexpr const char* kForeignNote =
    "Memory that reached the program by a path that igt does not follow, such as IPC or graphics "
    "interop: it has no red zones and no stack";

}  // namespace igt::mem
