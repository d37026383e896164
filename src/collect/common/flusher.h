#pragma once

#include <semaphore.h>

#include <array>
#include <atomic>
#include <mutex>

#include "format/rows.h"

namespace igt {

// A source whose records wait somewhere before they reach the ring.
class Backend {
 public:
  virtual ~Backend() = default;

  // Hands over what has finished. `last`: the process is about to end.
  virtual void flush(bool last) = 0;

  // The program opened a marked range, and may launch work right away.
  virtual void gate_opened() {}
};

// A thread that flushes the backends on a timer, and on request.
class Flusher {
 public:
  Flusher();

  // Starts the thread with the first backend. Neither ever goes away.
  void add(Api api, Backend& backend);
  Backend* backend(Api api) const { return backends_[static_cast<size_t>(api)]; }

  // Both return false if the flush takes longer than that. They only post and sleep, so they are
  // safe in a signal handler, and a driver that is stuck cannot hang the caller.
  bool flush(int64_t timeout_ns) { return ask(timeout_ns); }
  bool flush_last(int64_t timeout_ns);

  // After flush_last the backends are left alone, since their drivers are shutting down.
  bool stopped() const { return stopping_; }
  void resume() { stopping_ = false; }

  void run();

 private:
  bool ask(int64_t timeout_ns);

  std::array<std::atomic<Backend*>, 3> backends_{};
  std::once_flag started_;
  std::atomic<bool> running_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<uint64_t> asked_ = 0;
  std::atomic<uint64_t> done_ = 0;
  sem_t wake_{};
  sem_t answered_{};
};

}  // namespace igt
