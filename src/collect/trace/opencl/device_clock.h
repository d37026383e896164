#pragma once

#include <optional>

#include "base/clock.h"
#include "format/rows.h"

namespace igt::opencl {

// Relates a device's clock to the host's. clGetDeviceAndHostTimer fails on many drivers, but every
// command has a "queued" time that the device took somewhere inside the enqueuing call.
class DeviceClock {
 public:
  // A new pair, where there was none yet or the clocks have drifted apart.
  std::optional<ClockPair> observe(int64_t queued_ns, int64_t call_start_ns, int64_t call_end_ns) {
    const int64_t host_ns = queued_ns + offset_ns_;
    const bool agrees = host_ns >= call_start_ns && host_ns <= call_end_ns;
    const bool too_soon = pairs_ >= 8 && call_start_ns - last_pair_ns_ < kSecond;
    if (pairs_ > 0 && (agrees || too_soon)) return std::nullopt;
    if (!agrees) offset_ns_ = call_start_ns - queued_ns;
    ++pairs_;
    last_pair_ns_ = call_start_ns;
    return ClockPair{queued_ns + offset_ns_, queued_ns, 0};
  }

 private:
  int64_t offset_ns_ = 0;  // exact for a driver that uses the host's clock, as PoCL does
  int64_t pairs_ = 0;
  int64_t last_pair_ns_ = 0;
};

}  // namespace igt::opencl
