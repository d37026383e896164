#pragma once

#include <atomic>
#include <map>

#include "base/clock.h"
#include "collect/cuda/callbacks.h"
#include "collect/cuda/driver.h"

namespace igt {

// What keeps exact counters from harming a program, under --replay auto.
//
// A measured launch waits for the context to be idle, and returns only when its kernel has ended.
// That hangs where a kernel waits for the host or for later work. A replay also writes old contents
// back into memory, over whatever another thread has put there.
class Precautions {
 public:
  static constexpr int64_t kPatienceNs = 2 * kSecond;

  // For any thread. The others are for one at a time.
  void on_call(const CudaCallback& function, const void* parameters);

  // Nothing but this thread's one stream can write the GPU's memory, so no kernel can be waiting.
  bool is_isolated() const { return streams_ <= 1 && !is_shared_; }

  // A replay saves and restores all of the device's memory that is in use.
  bool may_replay() const;
  void count_replay(int64_t ns) { replays_ns_ += ns; }

  // Waits for all work in the current context, and gives up after kPatienceNs. It returns at once
  // while the work that it last gave up on is still there. Throws where the driver is too old.
  bool becomes_idle(CUcontext context);
  void on_context_end(CUcontext context) { marks_.erase(context); }

 private:
  std::atomic<int> streams_ = 0;
  std::atomic<bool> is_shared_ = false;
  std::atomic<pthread_t> thread_{};
  int64_t replays_ns_ = 0;
  std::map<CUcontext, CUevent> marks_;
};

}  // namespace igt
