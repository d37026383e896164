// For a device that runs kernels in this process: memory between pages that no one may touch.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "collect/check/checker.h"

namespace igt::mem {

inline uint64_t number_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

// A fault in its pages is reported, and the page is then opened so that the kernel can go on.
class GuardedMemory {
 public:
  // The room that it needs, where the caller provides that.
  static uint64_t footprint(uint64_t bytes, uint64_t alignment);

  // With no `room`, it maps its own. Null where the system refuses, or there are too many.
  static std::shared_ptr<GuardedMemory> make(uint64_t bytes, uint64_t alignment, void* room);

  GuardedMemory(char* begin, char* end, bool owned) : begin_(begin), end_(end), owned_(owned) {}
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  // Where the data is, and the slack on its sides that the pages cannot guard.
  const Allocation& layout() const { return layout_; }

  // Called in the signal handler, with a fault that lacks its allocation and stacks.
  using Reporter = std::function<void(MemoryError, const Stacks::Interrupted&)>;
  void on_fault(Reporter reporter);

  // Closes the pages that faults have opened.
  void close_again();

  // Guards the data too, which has been freed.
  void close_all();

  // False once a thread that asks has had SIGSEGV blocked. The driver's threads may have inherited
  // that, and a fault would then kill the program.
  static bool may_catch_faults();

  // Building a program may replace the handler of SIGSEGV, so this is called before each launch.
  static void catch_faults();

 private:
  friend struct FaultHandler;

  char* const begin_;
  char* const end_;
  const bool owned_;
  Allocation layout_;
  Reporter reporter_;
  std::vector<char*> opened_;
};

}  // namespace igt::mem
