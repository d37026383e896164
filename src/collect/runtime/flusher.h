#pragma once

#include <semaphore.h>

#include <array>
#include <atomic>
#include <mutex>

#include "format/ring.h"

namespace igt {

// A source whose records wait somewhere before they reach the ring.
class Backend {
 public:
  virtual ~Backend() = default;

  // Hands over what has finished. `last`: the process is about to end.
  virtual void flush(bool last) = 0;

  // The program opened a marked range, and may launch work right away.
  virtual void gate_opened() {}

  // False while it has yet to follow a pause, or igt's leaving.
  virtual bool is_settled() const { return true; }
};

// A thread that flushes the backends on a timer, and on request.
class Flusher {
 public:
  explicit Flusher(RingWriter& ring);

  // Starts the thread with the first backend. Neither ever goes away.
  void add(Api api, Backend& backend);
  void start();
  Backend* backend(Api api) const { return backends_[static_cast<size_t>(api)]; }

  // Both return false if the flush takes longer than that. They only post and sleep, so they are
  // safe in a signal handler, and a driver that is stuck cannot hang the caller.
  bool flush(int64_t timeout_ns) { return ask(timeout_ns); }
  bool flush_last(int64_t timeout_ns);

  // When the last flush will no longer be waited for.
  int64_t last_deadline_ns() const { return last_deadline_ns_; }

  // After flush_last the backends are left alone, since their drivers are shutting down.
  bool stopped() const { return stopping_; }
  void resume() {
    last_deadline_ns_ = 0;
    stopping_ = false;
  }

  // For a process that igt has attached to: once igt closes the ring or falls silent, the backends
  // stop and the ring is unmapped.
  void leave_with_recorder() { leaves_ = true; }
  bool has_left() const { return !leaves_; }

  // While this is held, no backend is flushed.
  std::unique_lock<std::mutex> keep_out() { return std::unique_lock(round_mutex_); }

  void run();

 private:
  bool ask(int64_t timeout_ns);
  void flush_all(bool last);
  void rest();
  bool recorder_is_silent();

  RingWriter& ring_;
  std::mutex round_mutex_;
  std::atomic<bool> leaves_ = false;
  uint64_t last_beat_ = 0;
  int silent_rounds_ = 0;
  uint32_t last_order_ = 0;
  std::array<std::atomic<Backend*>, kApis.size()> backends_{};
  std::once_flag started_;
  std::atomic<bool> running_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<int64_t> last_deadline_ns_ = 0;
  std::atomic<uint64_t> asked_ = 0;
  std::atomic<uint64_t> done_ = 0;
  sem_t wake_{};
  sem_t answered_{};
};

}  // namespace igt
