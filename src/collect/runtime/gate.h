#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "format/ring.h"

namespace igt {

// Whether this process is collecting: --delay, --duration, --inject and 'igt ctl'.
class Gate {
 public:
  explicit Gate(const RingControl& control)
      : closed_(control.closed),
        paused_(control.paused),
        start_ns_(control.settings.window_start_ns),
        end_ns_(control.settings.window_end_ns),
        marked_(!control.settings.only_marked),
        has_spans_(control.settings.only_marked),
        only_marked_(control.settings.only_marked) {}

  bool is_open(int64_t now_ns) const {
    return now_ns >= start_ns_ && is_wanted() && now_ns < end_ns_ &&
           marked_.load(std::memory_order_relaxed);
  }

  // igt is there, and has not paused.
  bool is_wanted() const {
    return (closed_.load(std::memory_order_relaxed) | paused_.load(std::memory_order_relaxed)) == 0;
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

  // A backend that takes time to start holds it shut from a pause until it is ready again.
  void hold(bool held);
  bool is_held() const { return held_; }

 private:
  template <class Change>
  void update(Change change);

  const std::atomic<uint32_t>& closed_;
  const std::atomic<uint32_t>& paused_;
  const int64_t start_ns_;
  const int64_t end_ns_;
  std::atomic<bool> marked_;
  std::atomic<bool> has_spans_;
  const bool only_marked_;

  mutable std::mutex mutex_;
  int64_t open_ranges_ = 0;
  bool profiler_started_ = false;
  std::atomic<bool> held_ = false;
  std::deque<std::pair<int64_t, int64_t>> marked_spans_;  // the latest ones
};

}  // namespace igt
