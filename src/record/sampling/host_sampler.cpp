#include "record/sampling/host_sampler.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>

#include "base/process.h"
#include "base/strings.h"
#include "record/attach/ptrace_rights.h"
#include "stacks/tidying.h"

namespace igt {
namespace {

constexpr int64_t kScanIntervalNs = 50 * kMillisecond;
constexpr size_t kWaitingCap = 1 << 16, kStacksKept = 1 << 14;
constexpr size_t kThreadCap = 256;  // each takes up to three descriptors

}  // namespace

class HostSampler::Worker {
 public:
  Worker(HostSampler& sampler, Sampling sampling) : sampler_(sampler), sampling_(sampling) {}

  void run() {
    prctl(PR_SET_TIMERSLACK, 1);
    Period scans(kScanIntervalNs), cuts(kFlushIntervalNs);
    for (int64_t due_ns = now_ns(); !sampler_.ending_;) {
      sampling_.only_python ? sleep_until(due_ns) : take_samples_until(due_ns);
      const int64_t time_ns = now_ns();
      const bool scans_now = scans.due(time_ns), cuts_now = cuts.due(time_ns);
      for (auto each = threads_.begin(); each != threads_.end();) {
        const bool is_there = each->second.look(time_ns, ended_);
        if (cuts_now || !is_there) each->second.cut(ended_);
        if (cuts_now || !is_there) note_refusals(each->second);
        each = is_there ? std::next(each) : threads_.erase(each);
      }
      exchange(scans_now);
      const bool awaits_threads = threads_.empty() && !sampling_.only_python;
      due_ns =
          std::max(due_ns + (awaits_threads ? 5 * kMillisecond : sampling_.interval_ns), time_ns);
    }
  }

 private:
  // The interval is long, and the end of a run must not wait for it.
  void sleep_until(int64_t due_ns) {
    std::unique_lock lock(sampler_.mutex_);
    sampler_.changed_.wait_for(lock, std::chrono::nanoseconds(due_ns - now_ns()), [&] {
      return sampler_.ending_ || sampler_.shared_.asked != sampler_.shared_.followed;
    });
  }

  void take_samples_until(int64_t due_ns) {
    std::vector<pollfd> watched;
    for (const auto& [id, thread] : threads_)
      if (thread.descriptor() >= 0) watched.push_back({thread.descriptor(), POLLIN, 0});
    do {
      int64_t wake_ns = due_ns;
      for (const auto& [id, thread] : threads_) wake_ns = std::min(wake_ns, thread.sample_due_ns());
      const timespec left = to_timespec(std::max<int64_t>(wake_ns - now_ns(), 0));
      ppoll(watched.data(), watched.size(), &left, nullptr);
      for (pollfd& each : watched)
        if ((each.revents & POLLHUP) != 0) each.fd = -1;
      for (auto& [id, thread] : threads_) thread.take_sample();
    } while (now_ns() < due_ns);
  }

  void note_refusals(const SampledThread& thread) {
    if (sampling_.only_python) return;  // nobody asked for those
    if (const int code = thread.reading_error()) {
      notes_.insert("Some threads are not sampled: " + errno_text(code) + ". " +
                    (code == EMFILE ? "Raise 'ulimit -n'" : ptrace_advice()));
    }
    if (const int code = thread.perf_error()) {
      notes_.insert("perf_event_open was refused (" + errno_text(code) +
                    "), so running threads were sampled by a timer, at 100 Hz at most, which can "
                    "cut a long read or write short, as a signal does. perf needs "
                    "kernel.perf_event_paranoid of 2 or less; in Docker, --cap-add PERFMON");
    }
  }

  void find_threads(uint32_t id, pid_t pid) {
    const auto [entry, is_new] = processes_.try_emplace(id, pid, images_, codes_);
    SampledProcess& process = entry->second;
    if (is_new && !sampling_.only_python && process.has_unreadable_python())
      notes_.insert(std::string("Samples have no Python frames: igt reads ") + kPythonsRead);
    process.find_python_threads();
    for (const pid_t thread : threads_of(pid)) {
      if (threads_.count({id, thread}) != 0) continue;
      if (sampling_.only_python && !process.runs_python(static_cast<uint32_t>(thread))) continue;
      const auto name = read_file(fmt::format("/proc/{}/task/{}/comm", pid, thread));
      if (starts_with(name.value_or(""), "igt-")) continue;
      if (threads_.size() == kThreadCap) {
        if (!sampling_.only_python)
          notes_.insert(fmt::format("Only the first {} threads are sampled", kThreadCap));
        return;
      }
      threads_.try_emplace({id, thread}, process, id, pid, thread, sampling_);
    }
  }

  void follow(const std::map<uint32_t, pid_t>& wanted) {
    for (auto each = threads_.begin(); each != threads_.end();) {
      const bool stays = wanted.count(each->first.first) != 0;
      if (!stays) each->second.cut(ended_);
      if (!stays) note_refusals(each->second);
      each = stays ? std::next(each) : threads_.erase(each);
    }
    for (auto each = processes_.begin(); each != processes_.end();)
      each = wanted.count(each->first) != 0 ? std::next(each) : processes_.erase(each);
    for (const auto& [id, pid] : wanted) find_threads(id, pid);
  }

  void exchange(bool scans) {
    std::unique_lock lock(sampler_.mutex_);
    Shared& shared = sampler_.shared_;
    if (const uint64_t asked = shared.asked; scans || asked != shared.followed) {
      const auto wanted = shared.wanted;
      lock.unlock();
      follow(wanted);
      lock.lock();
      shared.followed = asked;
    }
    for (auto& code : codes_.take_added()) shared.codes.push_back(std::move(code));
    for (RawSample& sample : std::exchange(ended_, {})) {
      shared.samples.size() < kWaitingCap ? shared.samples.push_back(std::move(sample))
                                          : void(++shared.lost);
    }
    shared.notes.merge(notes_);
  }

  HostSampler& sampler_;
  const Sampling sampling_;
  CodeFiles images_;
  CodeIds codes_;
  std::map<uint32_t, SampledProcess> processes_;
  std::map<std::pair<uint32_t, pid_t>, SampledThread> threads_;
  std::vector<RawSample> ended_;
  std::set<std::string> notes_;
};

HostSampler::HostSampler(Recording& recording, FrameIds& frames, Sampling sampling)
    : recording_(recording),
      frames_(frames),
      thread_([this, sampling] { Worker(*this, sampling).run(); }) {}

HostSampler::~HostSampler() {
  std::unique_lock lock(mutex_);
  ending_ = true;
  lock.unlock();
  changed_.notify_one();
  thread_.join();
}

void HostSampler::watch(std::map<uint32_t, pid_t> processes) {
  const std::lock_guard lock(mutex_);
  if (processes == shared_.wanted) return;
  ++shared_.asked;
  shared_.wanted = std::move(processes);
  changed_.notify_one();
}

void HostSampler::rest() {
  watch({});
  for (std::unique_lock lock(mutex_); shared_.followed != shared_.asked; lock.lock()) {
    lock.unlock();
    sleep_ns(kMillisecond);
  }
  hand_over();
}

uint32_t HostSampler::stack_of(const std::vector<RawFrame>& frames) {
  if (stacks_.size() == kStacksKept) stacks_.clear();
  const auto [known, is_new] = stacks_.try_emplace(
      std::string(reinterpret_cast<const char*>(frames.data()), frames.size() * sizeof(RawFrame)));
  if (!is_new) return known->second;
  std::vector<SourceFrame> named = table_.frames_of(frames);
  end_at_api_call(named);
  return known->second = frames_.id_of(std::move(named));
}

void HostSampler::hand_over() {
  std::unique_lock lock(mutex_);
  const auto codes = std::exchange(shared_.codes, {});
  auto samples = std::exchange(shared_.samples, {});
  const auto notes = std::exchange(shared_.notes, {});
  recording_.count(LossStat::kHostSamplesLost, std::exchange(shared_.lost, 0));
  lock.unlock();
  for (const auto& [message, text] : codes) table_.add_code(message, text);
  for (const std::string& note : notes) recording_.note(note);
  // Places that differ only inside a line, or inside a function with no lines, become one.
  std::map<std::pair<uint32_t, uint32_t>, HostSample> open;
  for (RawSample& sample : samples) {
    HostSample& row = sample.row;
    row.stack = stack_of(sample.frames);
    HostSample& last = open[{row.process, row.thread}];
    if (last.start_ns + last.duration_ns == row.start_ns && last.stack == row.stack &&
        last.state == row.state) {
      last.duration_ns += row.duration_ns;
    } else if (const HostSample ended = std::exchange(last, row); ended.duration_ns > 0) {
      recording_.add(ended);
    }
  }
  for (const auto& [thread, row] : open) recording_.add(row);
}

}  // namespace igt
