#pragma once

#include <memory>
#include <set>

#include "base/pattern.h"
#include "collect/check/launch_site.h"
#include "collect/check/registry.h"
#include "collect/check/stacks.h"
#include "collect/runtime/per_process.h"
#include "collect/runtime/stream.h"
#include "format/collect_settings.h"

namespace igt::mem {

// The memory checker of one process, as far as CUDA and OpenCL share it.
class Checker {
 public:
  explicit Checker(Stream& owner);
  static Checker* get() { return of_this_process<Checker>(Stream::get()); }

  // The registry, under its lock. Drivers call back while they hold locks of their own, so
  // no driver may be called while one of these exists.
  class Locked {
   public:
    Locked(std::mutex& mutex, Registry& registry) : lock_(mutex), registry_(registry) {}
    Registry* operator->() const { return &registry_; }
    Registry& operator*() const { return registry_; }

   private:
    std::lock_guard<std::mutex> lock_;
    Registry& registry_;
  };
  Locked registry() { return {mutex_, registry_}; }

  // Takes the allocation's stack, and tells igt of it. `device` is a name's id.
  void announce(Allocation& allocation, uint32_t device);
  // The same for what a graph has just allocated. It has its stack, and is never taken for a leak.
  void announce_of_graph(Allocation& allocation, uint32_t device);
  void announce_release(const Allocation& allocation, MemoryAction how = MemoryAction::kFree);
  void announce_sum(Memory memory, uint64_t bytes, uint32_t count, uint32_t stack);
  void announce_failure(uint64_t bytes, uint32_t device, std::string_view error,
                        Memory memory = Memory::kDevice);

  // One that has no time gets the present.
  void report(MemoryError fault, std::string_view kernel, std::string_view call = {});

  // A fault of the call in progress. An `address` of 0 is none.
  void report_call(FaultKind kind, const char* call, const AllocationFacts& allocation,
                   uint64_t address = 0, uint64_t bytes = 0);

  // Checks a range that a call is about to touch. `overrun` is the kind for running out of bounds.
  // Returns the allocation that it reported, if any.
  std::optional<Allocation> check_range(const char* call, uint64_t address, uint64_t bytes,
                                        FaultKind overrun);

  // For a pointer that is not the start of a live allocation.
  void report_bad_free(const char* call, uint64_t address);

  // Sent once.
  void unchecked(const std::string& what);

  // An error that the check would find may have gone unseen. Sent once.
  void withhold_verdict(const std::string& why);

  bool selects(const std::string& kernel_symbol) const;
  void count_launch(bool checked, int64_t count = 1);
  void count_unchecked_launches(int64_t count);

  Stream& stream;
  const MemSettings settings;
  Stacks stacks;

 private:
  void say_once(UncheckedMessage message, const std::string& text);

  std::mutex mutex_;
  Registry registry_;
  std::optional<Pattern> kernels_;
  std::atomic<uint64_t> last_id_ = 0;
  std::mutex said_mutex_;
  std::set<std::string> said_;
};

// Set while a custom allocator's own function runs on this thread. It may touch all of its pool,
// and what it takes from the driver is such a pool, or is padded already.
extern thread_local bool in_allocator;

// How many faults of its calls this thread has reported.
extern thread_local uint64_t faults_of_this_thread;

}  // namespace igt::mem
