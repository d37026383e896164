#include "collect/common/flusher.h"

#include "base/clock.h"
#include "collect/common/stream.h"
#include "collect/common/thread.h"

namespace igt {

Flusher::Flusher() {
  sem_init(&wake_, 0, 0);
  sem_init(&answered_, 0, 0);
}

void Flusher::add(Api api, Backend& backend) {
  backends_[static_cast<size_t>(api)] = &backend;
  std::call_once(started_, [&] { running_ = start_thread(*this); });
}

void Flusher::run() {
  pthread_setname_np(pthread_self(), "igt-flush");
  for (;;) {
    const timespec due = to_timespec(read_clock_ns(CLOCK_MONOTONIC) + kFlushIntervalNs);
    sem_clockwait(&wake_, CLOCK_MONOTONIC, &due);
    const uint64_t asked = asked_;
    const bool last = stopping_;
    if (last && asked == done_) continue;
    for (Backend* backend : backends_) {
      if (backend != nullptr) guarded([&] { backend->flush(last); });
    }
    if (done_.exchange(asked) != asked) sem_post(&answered_);
  }
}

bool Flusher::flush_last(int64_t timeout_ns) {
  // Later exit handlers only wait for the first one's flush.
  if (stopping_.exchange(true) && asked_ == done_) return true;
  return ask(timeout_ns);
}

bool Flusher::ask(int64_t timeout_ns) {
  if (!running_) return backend(Api::kCuda) == nullptr && backend(Api::kOpenCl) == nullptr;
  const uint64_t ticket = ++asked_;
  sem_post(&wake_);
  for (const int64_t deadline_ns = now_ns() + timeout_ns; done_ < ticket;) {
    if (now_ns() > deadline_ns) return false;
    // Woken at once, since a driver's threads go on while the exit waits. Another waiter may take
    // the post, hence the limit.
    const timespec limit = to_timespec(read_clock_ns(CLOCK_MONOTONIC) + kMillisecond);
    sem_clockwait(&answered_, CLOCK_MONOTONIC, &limit);
  }
  return true;
}

}  // namespace igt
