#pragma once

#include <cstdint>
#include <utility>

namespace igt {

// Says when to fetch a thread's next sample. Python's frames are not in the sample, so they must be
// read just after it. The kernel can wake igt for that, at nearly twice the cost to the thread. But
// a thread that keeps its core is sampled on a steady beat, and then igt can wake by itself.
class SampleBeat {
 public:
  explicit SampleBeat(int64_t interval_ns) : interval_ns_(interval_ns) {}

  void count(int64_t sample_ns, bool has_python) {
    const int64_t expected_ns = std::exchange(next_ns_, sample_ns + interval_ns_);
    if (has_python && sample_ns > expected_ns + kWritingNs) ++off_beat_;
    if (++samples_ < kWindow) return;
    is_steady_ = off_beat_ <= kMostOffBeat;
    samples_ = off_beat_ = 0;
  }

  bool is_steady() const { return is_steady_; }
  int64_t next_written_ns() const { return next_ns_ + kWritingNs; }

 private:
  static constexpr int64_t kWritingNs = 30'000;
  static constexpr int kWindow = 64, kMostOffBeat = kWindow / 4;

  const int64_t interval_ns_;
  int64_t next_ns_ = 0;
  int samples_ = 0, off_beat_ = 0;
  bool is_steady_ = false;
};

}  // namespace igt
