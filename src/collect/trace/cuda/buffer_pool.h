#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include "base/clock.h"

namespace igt {

// Zeroed buffers for CUPTI's records, which it asks for in the middle of a launch.
//
// CUPTI keeps a buffer back while one record in it is unfinished, so the size follows the rate:
// large for a flood of launches, small when they are slow enough for a crash to matter.
class BufferPool {
 public:
  struct Buffer {
    uint8_t* data;  // null when out of memory
    size_t size;
  };

  BufferPool() { free_.reserve(kBuffersKept); }

  Buffer take() {
    const int64_t time_ns = now_ns();
    const std::lock_guard lock(mutex_);
    const int64_t lasted_ns = time_ns - std::exchange(last_taken_ns_, time_ns);
    if (lasted_ns < 20 * kMillisecond) size_ = std::min(size_ * 2, kLargest);
    if (lasted_ns > 200 * kMillisecond) size_ = std::max(size_ / 8, kSmallest);
    auto* data = free_.empty() ? static_cast<uint8_t*>(std::calloc(kLargest, 1)) : free_.back();
    if (!free_.empty()) free_.pop_back();
    if (data != nullptr) ++lent_;
    return {data, size_};
  }

  // Zeroing here keeps it off the launching thread.
  void give_back(Buffer buffer) {
    std::memset(buffer.data, 0, buffer.size);
    const std::lock_guard lock(mutex_);
    lent_ = std::max(lent_ - 1, 0);
    if (free_.size() < kBuffersKept) {
      free_.push_back(buffer.data);
    } else {
      std::free(buffer.data);
    }
  }

  bool has_all_back() {
    const std::lock_guard lock(mutex_);
    return lent_ == 0;
  }

  // CUPTI needs no more for now. Only one that has shut down will never return what it holds.
  void release(bool has_shut_down) {
    const std::lock_guard lock(mutex_);
    for (uint8_t* data : free_) std::free(data);
    free_.clear();
    if (has_shut_down) lent_ = 0;
  }

 private:
  static constexpr size_t kSmallest = 4 << 10;
  static constexpr size_t kLargest = 1 << 20;
  static constexpr size_t kBuffersKept = 16;

  std::mutex mutex_;
  std::vector<uint8_t*> free_;
  int lent_ = 0;
  size_t size_ = kSmallest;
  int64_t last_taken_ns_ = 0;
};

}  // namespace igt
