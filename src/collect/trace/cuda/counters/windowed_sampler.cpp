#include "collect/trace/cuda/counters/windowed_sampler.h"

#include "base/clock.h"
#include "collect/runtime/thread.h"
#include "collect/trace/cuda/decode.h"
#include "format/collect_settings.h"
#include "format/counter_messages.h"

namespace igt {
namespace {

// A long window takes in the whole of a short program. Short ones leave shorter gaps.
constexpr size_t kLongWindow = 2048;
constexpr size_t kShortWindow = 512;

constexpr int64_t kReadPeriodNs = 100 * kMillisecond;  // where there are no windows
constexpr int64_t kIdleLookNs = 100 * kMillisecond;

}  // namespace

int64_t PollBudget::left_ns() {
  const std::lock_guard lock(mutex_);
  const int64_t time_ns = now_ns();
  const int64_t earned_ns = (time_ns - std::exchange(counted_until_ns_, time_ns)) / 2;
  return left_ns_ = std::min(left_ns_ + earned_ns, kFullNs);
}

void PollBudget::spend(int64_t ns) {
  left_ns();
  const std::lock_guard lock(mutex_);
  left_ns_ -= ns;
}

WindowedSampler::WindowedSampler(const ProfilerApi& api, Stream& stream, uint32_t ordinal,
                                 PollBudget& budget)
    : api_(api),
      stream_(stream),
      ordinal_(ordinal),
      budget_(budget),
      interval_ns_(stream.settings.counters.interval_ns),
      chip_(readable_chip_of(api.library(), static_cast<int>(ordinal))) {
  api_.check_support(static_cast<int>(ordinal), CUPTI_PROFILER_PM_SAMPLING);
  // The first counter then tells whether any kernel ran.
  const Plan plan = plan_for(stream, ordinal, *open_nvidia_chip(api.library(), chip_),
                             CounterMode::kPoll, {"sm_utilization"});
  config_.emplace(api_, chip_, CounterMode::kPoll, plan.recipes.counters());
  sampler_.emplace(api_, ordinal_, chip_, *config_, interval_ns_);
  // Whatever CUPTI makes at first use must exist before the last flush is put ahead of its end.
  sampler_->start();
  sleep_ns(2 * interval_ns_);
  sampler_->stop();
  sampler_->read(8, [](int64_t, int64_t, const auto&) {});
  send_plan(stream, ordinal, plan);
  if (!start_thread(*this)) throw Error("cannot start a thread", "Raise 'ulimit -u'.");
}

void WindowedSampler::start(size_t samples) {
  waits_for_launch_ = false;
  launched_ = false;
  read_until_ns_ = now_ns();
  window_samples_ = samples;
  running_ = true;
  steer();
}

void WindowedSampler::steer() {
  const bool wanted = running_ && !is_suspended_;
  if (std::exchange(is_sampling_, wanted) == wanted) return;
  try {
    wanted ? sampler_->start() : sampler_->stop();
  } catch (const Error&) {
    running_ = is_sampling_ = false;
    throw;
  }
}

void WindowedSampler::suspend(bool is_suspended) {
  if (interval_ns_ >= kUnbrokenIntervalNs) return;  // the buffer then lasts for seconds
  const Lock lock(mutex_);
  is_suspended_ = is_suspended;
  try {
    steer();
  } catch (const Error&) {
    launched_ = true;  // the sampler's thread tries again, and reports a second failure
  }
}

// On the program's thread, so that this very launch is in the window.
int64_t WindowedSampler::start_for_launch() {
  const int64_t began_ns = now_ns();
  if (!stream_.gate.is_open(began_ns)) return 0;
  const Lock lock(mutex_);
  if (!waits_for_launch_) return 0;
  changed_.notify_all();
  try {
    start(budget_.left_ns() > PollBudget::kFullNs / 2 ? kLongWindow : kShortWindow);
  } catch (const Error&) {
    launched_ = true;  // the sampler's thread tries again, and reports a second failure
  }
  return now_ns() - began_ns;
}

// False once the process is ending.
bool WindowedSampler::sleep_until(Lock& lock, int64_t time_ns) {
  return !changed_.wait_for(lock, std::chrono::nanoseconds(time_ns - now_ns()),
                            [&] { return finishing_; });
}

void WindowedSampler::wait_for_work(Lock& lock) {
  while (!running_ && !finishing_) {
    const int64_t time_ns = now_ns();
    if (const int64_t left_ns = budget_.left_ns(); left_ns < 0) {
      waits_for_launch_ = false;
      sleep_until(lock, time_ns - 2 * left_ns);
      continue;
    }
    const bool expects_work =
        was_busy_ || launched_ || stream_.ring.control().samples_for_others != 0;
    if (expects_work && stream_.gate.is_open_between(time_ns - kIdleLookNs, time_ns)) {
      return start(kShortWindow);
    }
    waits_for_launch_ = true;
    changed_.wait_for(lock, std::chrono::nanoseconds(kIdleLookNs));
  }
}

// One overflow can spoil several of the reads that follow it.
void WindowedSampler::count_loss() {
  const int64_t time_ns = now_ns();
  if (std::exchange(same_loss_until_ns_, time_ns + 2 * kSecond) < time_ns)
    stream_.ring.count(LossStat::kSamplesLost);
}

void WindowedSampler::read(int64_t span_ns) {
  const int64_t cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  const int64_t middle_ns = read_until_ns_ + span_ns / 2;
  // Unless it is stopped, more samples come while their room is being cleared.
  const int64_t expected = (span_ns + (running_ ? span_ns / 2 : 0)) / interval_ns_ + 16;
  was_busy_ = false;
  const bool has_all = sampler_->read(
      static_cast<size_t>(expected), [&](int64_t start_ns, int64_t end_ns, auto& values) {
        // The first after a start claims the whole pause, and has counted only its end.
        if (end_ns <= start_ns || end_ns - start_ns > 3 * interval_ns_) return;
        const bool busy = values[0] > 0;
        was_busy_ |= busy && end_ns > middle_ns;
        stream_.ring.write(Message::kSample,
                           SampleMessage{start_ns, end_ns - start_ns, cuda_device_id(ordinal_),
                                         static_cast<uint8_t>(busy)},
                           bytes_of_values(values));
      });
  if (!has_all && interval_ns_ >= kUnbrokenIntervalNs) count_loss();
  if (!running_) budget_.spend(read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
}

void WindowedSampler::poll(Lock& lock) {
  const bool unbroken = interval_ns_ >= kUnbrokenIntervalNs;
  const int64_t length_ns =
      unbroken ? kReadPeriodNs
               : std::min(static_cast<int64_t>(window_samples_) * interval_ns_, 2 * kReadPeriodNs);
  const bool goes_on =
      sleep_until(lock, read_until_ns_ + length_ns) && unbroken && !stream_.gate.is_over(now_ns());
  // The sample that holds the end of the last kernel has to end too.
  if (finishing_) sleep_ns(2 * interval_ns_);
  running_ &= goes_on;
  steer();
  const int64_t end_ns = now_ns();
  lock.unlock();
  try {
    read(end_ns - read_until_ns_ + kMillisecond / 2);
    read_until_ns_ = end_ns;
  } catch (const Error&) {
    // The hardware's buffer overflowed, as when the process was stopped. Only a new one works.
    count_loss();
    budget_.spend(PollBudget::kFullNs);
    lock.lock();
    running_ = is_sampling_ = false;
    lock.unlock();
    sampler_.emplace(api_, ordinal_, chip_, *config_, interval_ns_);
  }
  lock.lock();
}

void WindowedSampler::run() {
  pthread_setname_np(pthread_self(), "igt-poll");
  guarded([&] {
    try {
      for (Lock lock(mutex_); running_ || !finishing_;) {
        wait_for_work(lock);
        if (running_) poll(lock);
      }
    } catch (const Error& error) {
      send_absence(stream_, ordinal_, error);
    }
  });
  const Lock lock(mutex_);
  waits_for_launch_ = running_ = is_sampling_ = false;
  sampler_.reset();
  finished_ = true;
  changed_.notify_all();
}

void WindowedSampler::finish() {
  Lock lock(mutex_);
  finishing_ = true;
  waits_for_launch_ = false;
  changed_.notify_all();
  changed_.wait(lock, [&] { return finished_; });
}

}  // namespace igt
