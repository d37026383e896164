#include "collect/runtime/flusher.h"

#include <algorithm>
#include "base/clock.h"
#include "collect/runtime/stream.h"
#include "collect/runtime/thread.h"

namespace igt {
namespace {

// Counted in rounds, so that a machine that was suspended does not look like a recorder that died.
constexpr int kSilentRoundLimit = 20;
constexpr int64_t kOrderIntervalNs = 5 * kMillisecond;

}  // namespace

Flusher::Flusher(RingWriter& ring) : ring_(ring) {
  sem_init(&wake_, 0, 0);
  sem_init(&answered_, 0, 0);
}

void Flusher::add(Api api, Backend& backend) {
  backends_[static_cast<size_t>(api)] = &backend;
  start();
}

void Flusher::start() {
  std::call_once(started_, [&] { running_ = start_thread(*this); });
  if (running_) ring_.control().answers = 1;
  if (leaves_) sem_post(&wake_);
}

bool Flusher::recorder_is_silent() {
  const uint64_t beat = ring_.control().heartbeat;
  silent_rounds_ = std::exchange(last_beat_, beat) == beat ? silent_rounds_ + 1 : 0;
  return silent_rounds_ >= kSilentRoundLimit;
}

void Flusher::flush_all(bool last) {
  const std::lock_guard lock(round_mutex_);
  RingControl& control = ring_.control();
  if (leaves_ && asked_ == done_ && recorder_is_silent()) control.closed = 1;
  const uint32_t asked = control.asked;
  const bool closed = control.closed != 0;
  bool settled = true;
  for (Backend* backend : backends_) {
    if (backend == nullptr) continue;
    guarded([&] { backend->flush(last); });
    settled &= backend->is_settled();
  }
  if (!settled) return;
  control.answered = asked;
  if (!closed || !leaves_) return;
  ring_.detach();
  silent_rounds_ = 0;
  leaves_ = false;
}

// An attachment may be brief, so its orders are looked for more often.
void Flusher::rest() {
  const int64_t until_ns = read_clock_ns(CLOCK_MONOTONIC) + kFlushIntervalNs;
  for (int64_t due_ns = 0; due_ns < until_ns;) {
    due_ns =
        leaves_ ? std::min(read_clock_ns(CLOCK_MONOTONIC) + kOrderIntervalNs, until_ns) : until_ns;
    const timespec due = to_timespec(due_ns);
    if (sem_clockwait(&wake_, CLOCK_MONOTONIC, &due) == 0) return;
    const uint32_t asked = ring_.control().asked;
    if (std::exchange(last_order_, asked) != asked) return;
  }
}

void Flusher::run() {
  pthread_setname_np(pthread_self(), "igt-flush");
  for (;;) {
    rest();
    const uint64_t asked = asked_;
    const bool last = stopping_;
    if (last && asked == done_) continue;
    flush_all(last);
    if (done_.exchange(asked) != asked) sem_post(&answered_);
  }
}

bool Flusher::flush_last(int64_t timeout_ns) {
  // Later exit handlers only wait for the first one's flush, and no longer than it would.
  int64_t none = 0;
  last_deadline_ns_.compare_exchange_strong(none, now_ns() + timeout_ns);
  if (stopping_.exchange(true) && asked_ == done_) return true;
  return ask(std::min(timeout_ns, last_deadline_ns_ - now_ns()));
}

bool Flusher::ask(int64_t timeout_ns) {
  if (!running_) {
    return std::all_of(backends_.begin(), backends_.end(),
                       [](const auto& each) { return each == nullptr; });
  }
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
