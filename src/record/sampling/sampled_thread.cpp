#include "record/sampling/sampled_thread.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <sstream>

#include "record/attach/stopped_thread.h"

namespace igt {
namespace {

// The kernel's samples come as often as a thread is found running, and not at the same moments.
constexpr int kMostUsesOfSample = 3;

// Python's frames that are read later than this after a sample may be those of another line.
constexpr int64_t kFreshNs = 200'000, kSeekIntervalNs = kFreshNs * 3 / 4;

constexpr int64_t kStopIntervalNs = 10 * kMillisecond;
constexpr int64_t kBulkBytes = 256 << 10, kBulkMemoryNs = 50 * kMillisecond;

// A thread that has slept for long is looked at less often, by this part of its sleep. What it does
// until the next look counts as sleep, so that must not be long.
constexpr int64_t kSleepShare = 32, kLongestBetweenLooksNs = 32 * kMillisecond;

Fd open_in_proc(pid_t pid, pid_t thread, const char* name) {
  return Fd(
      open(fmt::format("/proc/{}/task/{}/{}", pid, thread, name).c_str(), O_RDONLY | O_CLOEXEC));
}

std::string read_again(const Fd& file) {
  std::array<char, 256> text;  // NOLINT(*-member-init)
  const ssize_t size = pread(file.get(), text.data(), text.size(), 0);
  return {text.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

bool are_same(const std::vector<RawFrame>& a, const std::vector<RawFrame>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto& x, const auto& y) {
    return x.code == y.code && x.offset == y.offset;
  });
}

}  // namespace

SampledThread::SampledThread(SampledProcess& process, uint32_t process_id, pid_t pid, pid_t thread,
                             Sampling sampling)
    : process_(process),
      pid_(pid),
      thread_(thread),
      interval_ns_(sampling.interval_ns),
      only_python_(sampling.only_python),
      schedule_(open_in_proc(pid, thread, "schedstat")),
      beat_(sampling.interval_ns) {
  system_call_ = open_in_proc(pid, thread, "syscall");
  if (!system_call_ && errno != ENOENT && errno != ESRCH) reading_error_ = errno;
  current_.row = {now_ns(), 0, process_id, static_cast<uint32_t>(thread), 0, HostSample::kRunning};
}

void SampledThread::take_sample() {
  PerfEvent::Sample sample;
  if (const int64_t time_ns = now_ns(); time_ns >= sample_due_ns_)
    sample_due_ns_ = time_ns < seek_until_ns_ ? time_ns + kSeekIntervalNs : INT64_MAX;
  if (!event_ || !event_->take(sample)) return;
  const bool is_fresh = now_ns() - sample.time_ns < kFreshNs;
  const std::vector<RawFrame> python = python_frames();  // first, since it is not a copy
  beat_.count(sample.time_ns, !python.empty());
  sample_due_ns_ = beat_.next_written_ns();
  latest_.clear();
  if (is_fresh || wakes_ || python.empty()) {
    process_.add_native(sample.registers, sample.stack, latest_);
    latest_.insert(latest_.end(), python.begin(), python.end());
  }
  uses_of_latest_ = 0;
  next_look_ns_ = 0;
}

// A stop would cut a long read or write short, as a signal does.
bool SampledThread::moves_bulk_data(int64_t time_ns) {
  std::istringstream counts(read_again(open_in_proc(pid_, thread_, "io")));
  std::string label;
  int64_t read = 0, written = 0;
  counts >> label >> read >> label >> written;
  if (read + written - std::exchange(moved_bytes_, read + written) > kBulkBytes)
    bulk_until_ns_ = time_ns + kBulkMemoryNs;
  return time_ns < bulk_until_ns_;
}

// An open event cannot be told to start or stop waking its reader.
void SampledThread::open_event() {
  event_.reset();
  wakes_ = !beat_.is_steady();
  event_ = PerfEvent::open(thread_, interval_ns_, wakes_);
  if (!event_) perf_error_ = errno != ESRCH ? errno : 0;
}

std::vector<RawFrame> SampledThread::running_frames(int64_t time_ns) {
  // Most threads never run, and each event takes locked memory.
  if (!std::exchange(has_run_, true) || wakes_ == beat_.is_steady()) open_event();
  if (!wakes_ && current_.row.state == HostSample::kWaiting) {  // its sleep has moved the beat
    sample_due_ns_ = time_ns;
    seek_until_ns_ = time_ns + interval_ns_;
  }
  if (!event_ && time_ns >= next_stop_ns_) {
    next_stop_ns_ = time_ns + kStopIntervalNs;
    latest_.clear();
    if (const auto stopped =
            moves_bulk_data(time_ns) ? nullptr : StoppedThread::stop(pid_, thread_)) {
      process_.add_native(stopped->registers(), {}, latest_);
      process_.add_python(static_cast<uint32_t>(thread_), latest_);
    }
  }
  // One that only waits for a core is still where it was.
  const int64_t ran_ns = std::strtoll(last_schedule_.c_str(), nullptr, 10);
  if (std::exchange(ran_ns_, ran_ns) != ran_ns || ran_ns == 0) ++uses_of_latest_;
  if (!latest_.empty() && (!event_ || uses_of_latest_ <= kMostUsesOfSample)) return latest_;
  return python_frames();
}

std::vector<RawFrame> SampledThread::python_frames() {
  std::vector<RawFrame> frames;
  process_.add_python(static_cast<uint32_t>(thread_), frames);
  return frames;
}

void SampledThread::cut(std::vector<RawSample>& ended) {
  if (current_.row.duration_ns == 0) return;
  ended.push_back(current_);
  current_.row.start_ns += std::exchange(current_.row.duration_ns, 0);
}

void SampledThread::reach(int64_t time_ns, HostSample::State state, std::vector<RawFrame> frames,
                          std::vector<RawSample>& ended) {
  if (state != current_.row.state || !are_same(frames, current_.frames)) {
    cut(ended);
    current_.row.state = state;
    current_.frames = std::move(frames);
  }
  current_.row.duration_ns = std::max<int64_t>(time_ns - current_.row.start_ns, 0);
}

bool SampledThread::look(int64_t time_ns, std::vector<RawSample>& ended) {
  if (time_ns < next_look_ns_) return true;
  const bool was_waiting = current_.row.state == HostSample::kWaiting;
  const std::string schedule = read_again(schedule_);
  if (was_waiting) {
    // It slept until this interval, at least as far as anyone can tell.
    const bool sleeps_on = schedule.size() > 6 && schedule == last_schedule_;  // not "0 0 0"
    current_.row.duration_ns = std::max(
        current_.row.duration_ns, time_ns - (sleeps_on ? 0 : interval_ns_) - current_.row.start_ns);
    next_look_ns_ = time_ns + std::min((time_ns - asleep_since_ns_) / kSleepShare,
                                       kLongestBetweenLooksNs - interval_ns_);
    if (sleeps_on) return true;
  }
  last_schedule_ = schedule;
  asleep_since_ns_ = next_look_ns_ = time_ns;
  // "running", or the number and arguments of its system call, its stack pointer and its pc.
  const std::string call = read_again(system_call_);
  if (call.empty()) {
    if (errno == EPERM || errno == EACCES) reading_error_ = errno;
    return false;
  }
  const size_t last = call.rfind(' ');
  if (last == std::string::npos) {
    reach(time_ns, HostSample::kRunning, only_python_ ? python_frames() : running_frames(time_ns),
          ended);
    return true;
  }
  const Registers registers{std::strtoull(&call[last], nullptr, 16),
                            std::strtoull(&call[call.rfind(' ', last - 1) + 1], nullptr, 16)};
  if (registers.pc == 0) return false;  // it has exited
  std::vector<RawFrame> frames;
  if (!only_python_) process_.add_native(registers, {}, frames);
  process_.add_python(static_cast<uint32_t>(thread_), frames);
  // Had it woken meanwhile, those would be a mix of two stacks.
  const bool stayed = read_again(schedule_) == schedule;
  reach(time_ns, HostSample::kWaiting, stayed || !was_waiting ? std::move(frames) : current_.frames,
        ended);
  return true;
}

}  // namespace igt
