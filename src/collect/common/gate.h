#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "format/ring.h"

namespace igt {

// Whether this process is collecting: --delay, --duration and --inject.
class Gate {
 public:
  explicit Gate(const RingControl& control)
      : closed_(control.closed),
        start_ns_(control.settings.window_start_ns),
        end_ns_(control.settings.window_end_ns),
        marked_(!control.settings.only_marked),
        only_marked_(control.settings.only_marked) {}

  bool is_open(int64_t now_ns) const {
    return now_ns >= start_ns_ && !is_over(now_ns) && marked_.load(std::memory_order_relaxed);
  }

  // It will not open again.
  bool is_over(int64_t now_ns) const {
    return now_ns >= end_ns_ || closed_.load(std::memory_order_relaxed) != 0;
  }

  // Whether it is open at some time in that span, as far as is known.
  bool is_open_between(int64_t from_ns, int64_t to_ns) const;

  void enter_range();
  void leave_range();
  void set_profiler_started(bool started);  // cudaProfilerStart and Stop, which do not nest

 private:
  template <class Change>
  void update(Change change);

  const std::atomic<uint32_t>& closed_;
  const int64_t start_ns_;
  const int64_t end_ns_;
  std::atomic<bool> marked_;
  const bool only_marked_;

  mutable std::mutex mutex_;
  int64_t open_ranges_ = 0;
  bool profiler_started_ = false;
  std::deque<std::pair<int64_t, int64_t>> marked_spans_;  // the latest ones
};

}  // namespace igt
