// What the rules about copies share.
#pragma once

#include "analysis/rules/rule.h"

namespace igt {

constexpr int64_t kLargeCopyBytes = 256 << 10;

inline bool crosses_bus(const Op& op) {
  return op.is_copy() &&
         (op.direction == Direction::kHostToDevice || op.direction == Direction::kDeviceToHost);
}

// Bytes a nanosecond, of the large copies that pass the test. 0 where there are none.
template <class Test>
double pace_of(const Slice& slice, Test counts) {
  double bytes = 0, time_ns = 0;
  for (const Op& op : slice.ops) {
    if (!op.is_copy() || op.size < kLargeCopyBytes || !counts(op)) continue;
    bytes += static_cast<double>(op.size);
    time_ns += static_cast<double>(op.duration_ns);
  }
  return time_ns > 0 ? bytes / time_ns : 0;
}

// How long that many bytes take at that pace.
int64_t time_for(int64_t bytes, double pace, int64_t at_most_ns);

// Removes its call, and a wait that follows that call at once.
void remove_call_of(const Slice& slice, const Op& op, Timing& changed);

}  // namespace igt
