#pragma once

#include <functional>
#include <variant>

#include "trace/trace.h"

namespace igt {

struct Event {
  int64_t time_ns;  // its start on the host's clock
  uint16_t run;
  std::variant<Call, FailedLaunch, Range, MemoryEvent, Work> row;
};

// Visits every event by its start. It holds only the batches that overlap in time, and throws if
// those are more than a stated limit.
void for_each_in_time_order(Trace& trace, const std::function<void(const Event&)>& visit);

// The same, with the call that launched each piece of work, where that was recorded.
void for_each_linked(Trace& trace,
                     const std::function<void(const Event&, const Call* launch)>& visit);

}  // namespace igt
