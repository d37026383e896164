#include "record/power/sampler.h"

#include <fmt/core.h>
#include <sys/eventfd.h>

#include <condition_variable>
#include <mutex>

#include "base/error.h"
#include "base/file.h"
#include "base/units.h"
#include "record/power/deadlines.h"
#include "record/power/meter.h"

namespace igt {
namespace {

constexpr size_t kWaitingLimit = 1024;
constexpr std::chrono::seconds kDriverPatience{5};

template <class Number>
std::optional<Number> gain(std::optional<Number> before, std::optional<Number> after) {
  return before && after && *after >= *before ? std::optional(*after - *before) : std::nullopt;
}

SensorCounters gain(const SensorCounters& before, const SensorCounters& after) {
  SensorCounters gained{gain(before.energy_j, after.energy_j)};
  for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
    gained.throttled_ns[cause] = gain(before.throttled_ns[cause], after.throttled_ns[cause]);
  }
  return gained;
}

}  // namespace

class Sampler::Work {
 public:
  Work(Sensors sensors, const Options& options)
      : sensors_(std::move(sensors)),
        deadlines_(options.interval_ns, options.duration_ns),
        reads_counters_(options.reads_counters) {
    if (!ready_) throw errno_error("cannot start the sampler");
    first_counters_ = read_counters();
    start_ns_ = now_ns();
    for (const auto& sensor : sensors_) {
      sensor->read(now_ns());  // where a counter or a history starts from
      meters_.emplace_back(sensor->facts, start_ns_, deadlines_.step_ns());
    }
  }

  void run() {
    int64_t rows = 0, missed = 0;
    for (int64_t t_ns = 0;;) {
      const bool stopped = wait_until(start_ns_ + deadlines_.next_after(t_ns));
      t_ns = now_ns() - start_ns_;
      const int64_t due = deadlines_.rows_by(t_ns) - std::exchange(rows, deadlines_.rows_by(t_ns));
      missed += std::max<int64_t>(0, due - 1);
      Batch batch;
      batch.ended = stopped || deadlines_.is_over(t_ns);
      read_sensors(due > 0 || batch.ended, batch);
      if (batch.ended) finish(missed, batch);
      if (hand_over(std::move(batch))) return;
    }
  }

  int descriptor() const { return ready_.get(); }

  Batch take() {
    const std::lock_guard lock(mutex_);
    eventfd_t count = 0;
    eventfd_read(ready_.get(), &count);
    if (waiting_.samples.size() >= kWaitingLimit) changed_.notify_all();
    Batch taken = std::exchange(waiting_, {});
    taken.ended = ended_;
    return taken;
  }

  // False where the thread does not answer.
  bool stop() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
    return changed_.wait_for(lock, kDriverPatience, [&] { return ended_; });
  }

 private:
  // True where it was asked to stop.
  bool wait_until(int64_t time_ns) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopping_ || waiting_.samples.size() < kWaitingLimit; });
    for (int64_t left_ns = 0; !stopping_ && (left_ns = time_ns - now_ns()) > 0;) {
      changed_.wait_for(lock, std::chrono::nanoseconds(left_ns));
    }
    return stopping_;
  }

  std::vector<SensorCounters> read_counters() const {
    std::vector<SensorCounters> counters(sensors_.size());
    for (size_t i = 0; reads_counters_ && i < sensors_.size(); ++i) {
      counters[i] = sensors_[i]->read_counters();
    }
    return counters;
  }

  void read_sensors(bool ends_row, Batch& batch) {
    for (size_t i = 0; i < sensors_.size(); ++i) {
      const int64_t time_ns = now_ns(), calendar_ns = read_clock_ns(CLOCK_REALTIME);
      meters_[i].add(time_ns, sensors_[i]->read(time_ns), batch.ended, batch.warnings);
      if (!ends_row) continue;
      PowerSample& sample = batch.samples.emplace_back(meters_[i].take_sample());
      sample.sensor = i;
      sample.row.calendar_ns = calendar_ns;
    }
  }

  void finish(int64_t missed, Batch& batch) const {
    batch.counted = read_counters();
    for (size_t i = 0; i < sensors_.size(); ++i) {
      batch.counted[i] = gain(first_counters_[i], batch.counted[i]);
    }
    if (missed == 0) return;
    batch.warnings.push_back(
        fmt::format("{} could not be taken in time: igt was held up, or the sensors take longer to "
                    "read than the interval",
                    count_of(missed, "sample")));
  }

  // True where it was the last.
  bool hand_over(Batch batch) {
    if (batch.samples.empty() && batch.warnings.empty()) return false;
    {
      const std::lock_guard lock(mutex_);
      std::move(batch.samples.begin(), batch.samples.end(), std::back_inserter(waiting_.samples));
      waiting_.warnings.insert(waiting_.warnings.end(), batch.warnings.begin(),
                               batch.warnings.end());
      waiting_.counted = std::move(batch.counted);
      ended_ = batch.ended;
    }
    eventfd_write(ready_.get(), 1);
    if (batch.ended) changed_.notify_all();
    return batch.ended;
  }

  const Sensors sensors_;
  const Deadlines deadlines_;
  const bool reads_counters_;
  const Fd ready_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::vector<SensorCounters> first_counters_;
  std::vector<Meter> meters_;
  int64_t start_ns_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  Batch waiting_;
  bool stopping_ = false, ended_ = false;
};

Sampler::Sampler(Sensors sensors, const Options& options)
    : work_(std::make_shared<Work>(std::move(sensors), options)),
      thread_([work = work_] { work->run(); }) {}

Sampler::~Sampler() {
  if (thread_.joinable()) stop();
}

int Sampler::descriptor() const { return work_->descriptor(); }

Sampler::Batch Sampler::take() { return work_->take(); }

Sampler::Batch Sampler::stop() {
  const bool answered = work_->stop();
  answered ? thread_.join() : thread_.detach();
  Batch batch = work_->take();
  batch.ended = true;
  if (!answered) {
    batch.warnings.emplace_back(
        "A driver stopped answering, so the recording ends at its last "
        "sample. Look at dmesg");
  }
  return batch;
}

}  // namespace igt
