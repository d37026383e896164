#pragma once

#include <optional>

#include "trace/trace.h"

namespace igt {

// From the start of the first run.
struct TimeWindow {
  int64_t from_ns = INT64_MIN / 2, to_ns = INT64_MAX / 2;

  bool holds(int64_t time_ns) const { return time_ns >= from_ns && time_ns < to_ns; }
};

// An event is kept if it meets all that are set.
struct Narrowing {
  std::optional<TimeWindow> started;   // it starts in this
  std::optional<TimeWindow> launched;  // the same, but work goes by the call that launched it
  std::optional<std::string> range;    // it is inside a range of this name, or glob
  std::string words;                   // all that, for reports
};

// A trace with only those events. Memory events and stalls are left out, as they have no part in a
// stretch alone. Throws where no range has that name.
Trace narrow(Trace& trace, const Narrowing& narrowing);

}  // namespace igt
