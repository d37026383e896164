#pragma once

#include "base/clock.h"
#include "format/rows/memory.h"

namespace igt::mem {

// Where and when the host launched a kernel, whose faults turn up later.
struct LaunchSite {
  uint32_t stack = 0;
  int64_t time_ns = 0;

  static LaunchSite now_at(uint32_t stack) { return {stack, now_ns()}; }

  void describe(MemoryError& fault) const {
    fault.host_stack = stack;
    fault.start_ns = time_ns;
  }
};

}  // namespace igt::mem
