#pragma once

#include <condition_variable>

#include "collect/trace/cuda/counters/kinds.h"
#include "collect/trace/cuda/counters/pm_sampler.h"

namespace igt {

// The processor time that all samplers of a process may take: a second at once, and half a core
// over time.
class PollBudget {
 public:
  void spend(int64_t ns);

  // Negative: how much has to be earned before the next window.
  int64_t left_ns();

  static constexpr int64_t kFullNs = 1'000'000'000;

 private:
  std::mutex mutex_;
  int64_t left_ns_ = kFullNs;
  int64_t counted_until_ns_ = 0;
};

// Samples one device on a thread of its own. It is never destroyed.
//
// Reading a sample takes several times the interval that tells kernels apart. So a fine interval is
// sampled in windows, while kernels run and the budget lasts, and a coarse one without a break.
class WindowedSampler {
 public:
  // Throws where the counters cannot be had.
  WindowedSampler(const ProfilerApi& api, Stream& stream, uint32_t ordinal, PollBudget& budget);

  // Returns the time that it took to start a window, or 0.
  int64_t on_launch() {
    if (!launched_.load(std::memory_order_relaxed)) launched_ = true;
    return waits_for_launch_.load(std::memory_order_relaxed) ? start_for_launch() : 0;
  }

  // Stopping a window takes the driver's lock, and while the sampler waits for that the GPU's
  // buffer overflows. So no window samples during a call that may hold it for long.
  void suspend(bool is_suspended);

  // Hands over the last samples, and frees the counters.
  void finish();

  void run();

 private:
  using Lock = std::unique_lock<std::mutex>;

  int64_t start_for_launch();
  void start(size_t samples);
  void steer();
  void wait_for_work(Lock& lock);
  void poll(Lock& lock);
  void read(int64_t span_ns);
  void count_loss();
  bool sleep_until(Lock& lock, int64_t time_ns);

  const ProfilerApi api_;
  Stream& stream_;
  const uint32_t ordinal_;
  PollBudget& budget_;
  const int64_t interval_ns_;
  const std::string chip_;
  std::optional<CounterConfig> config_;
  std::optional<PmSampler> sampler_;

  std::atomic<bool> launched_ = false;
  std::atomic<bool> waits_for_launch_ = true;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_suspended_ = false, is_sampling_ = false;
  bool running_ = false, finishing_ = false, finished_ = false;
  int64_t read_until_ns_ = 0;
  size_t window_samples_ = 0;
  int64_t same_loss_until_ns_ = 0;
  bool was_busy_ = false;  // in the second half of the samples last read
};

}  // namespace igt
