#pragma once

#include <algorithm>
#include <cstdint>

#include "base/clock.h"
#include "base/file.h"

namespace igt {

// now_ns() for one thread, from the processor's tick counter where the kernel's clock is that too.
// The kernel's reading waits for every earlier instruction, which around a launch costs about as
// much as the rest of igt's callback. All zeros is a valid state, so a thread_local needs no guard.
class TickClock {
 public:
  static bool is_usable() {
#ifdef __x86_64__
    return read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource") == "tsc\n";
#else
    return false;
#endif
  }

  int64_t read_ns() {
    const uint64_t elapsed = ticks() - anchor_.ticks;
    if (elapsed >= reach_) return take_anchor();
    return anchor_.ns + static_cast<int64_t>(elapsed * ns_per_tick_ >> kFractionBits);
  }

 private:
  struct Reading {
    uint64_t ticks;
    int64_t ns;
  };
  static constexpr int kFractionBits = 32;
  static constexpr uint64_t kLongestReach = 1 << 22;  // about two milliseconds
  static constexpr uint64_t kLongestReading = 500;

  static uint64_t ticks() {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
  }

  // The rate comes from the whole time since the first reading, and is trusted for a tenth of it.
  __attribute__((noinline)) int64_t take_anchor() {
    now_ns();  // brings the code into the cache, so that the reading is sharp
    const uint64_t before = ticks();
    const int64_t ns = now_ns();
    const uint64_t took = ticks() - before;
    if (took > kLongestReading) return ns;
    anchor_ = {before + took / 2, ns};
    if (first_.ns == 0 || anchor_.ticks < first_.ticks || was_suspended()) first_ = anchor_;
    const uint64_t span = anchor_.ticks - first_.ticks;
    reach_ = std::min(span / 10, kLongestReach);
    if (span >= 10) {
      const auto span_ns = static_cast<__uint128_t>(ns - first_.ns);
      ns_per_tick_ = static_cast<uint64_t>((span_ns << kFractionBits) / span);
    }
    return ns;
  }

  // The counter may run on while a machine sleeps, and the kernel's clock does not.
  bool was_suspended() const {
    const auto span = static_cast<__uint128_t>(anchor_.ticks - first_.ticks);
    const auto expected_ns = static_cast<int64_t>(span * ns_per_tick_ >> kFractionBits);
    const int64_t span_ns = anchor_.ns - first_.ns;
    return reach_ == kLongestReach &&
           std::abs(expected_ns - span_ns) > kMicrosecond + span_ns / 50'000;
  }

  Reading first_, anchor_;
  uint64_t reach_;  // ticks past the anchor that may be converted
  uint64_t ns_per_tick_;
};

}  // namespace igt
