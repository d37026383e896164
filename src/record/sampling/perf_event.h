#pragma once

#include "base/file.h"
#include "stacks/unwinder.h"

namespace igt {

// Has the kernel copy one thread's registers and stack, each time it has run for an interval.
class PerfEvent {
 public:
  struct Sample {
    int64_t time_ns = 0;
    Registers registers;
    std::string stack;
  };

  // Null where the kernel refuses, with errno set.
  static std::unique_ptr<PerfEvent> open(pid_t thread, int64_t interval_ns, bool wakes);

  PerfEvent(Fd event, char* pages, size_t bytes)
      : event_(std::move(event)), pages_(pages), bytes_(bytes) {}
  PerfEvent(const PerfEvent&) = delete;
  PerfEvent& operator=(const PerfEvent&) = delete;
  ~PerfEvent();

  // Readable when there is a sample, if it `wakes`.
  int descriptor() const { return event_.get(); }

  // Takes the latest, and drops the others. False where there is none.
  bool take(Sample& sample);

 private:
  Fd event_;
  char* pages_;
  size_t bytes_;
};

}  // namespace igt
