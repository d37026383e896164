#include "collect/trace/opencl/pending.h"

#include <algorithm>

#include "format/validate.h"

namespace igt::opencl {
namespace {

// Asking about commands that the driver is busy with slows it. Waits and the timer sweep too.
constexpr size_t kCommandsPerSweep = 2048;

constexpr int64_t kLongestSettleNs = 3 * kSecond;

// Releasing an event can run the program's callbacks, which can call OpenCL again.
thread_local bool sweeping = false;

cl_int status_of(const Command& command) {
  return query<cl_int>(next.clGetEventInfo, command.event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

}  // namespace

void Pending::add(const Command& command) {
  size_t waiting = 0;
  {
    const std::lock_guard lock(added_mutex_);
    added_.push_back(command);
    waiting = added_.size();
  }
  if (waiting >= kCommandsPerSweep) send_finished();
}

template <class Job>
void Pending::with_queues(int64_t patience_ns, Release release, Job job) {
  if (sweeping) return;
  for (int64_t waited_ns = 0; busy_.exchange(true, std::memory_order_acquire);) {
    constexpr int64_t kStepNs = 100 * kMicrosecond;
    if ((waited_ns += kStepNs) > patience_ns) return;
    sleep_ns(kStepNs);
  }
  sweeping = true;
  guarded([&] {
    release_spent();
    taken_.clear();
    {
      const std::lock_guard lock(added_mutex_);
      taken_.swap(added_);
    }
    // Most are finished and at the front of their queue by now, and need not be stored.
    for (auto command = taken_.begin(); command != taken_.end();) {
      const uint32_t stream = command->work.stream;
      auto& queue = queues_[stream];
      send_front(queue);
      for (; command != taken_.end() && command->work.stream == stream; ++command) {
        if (!queue.empty() || !send_if_finished(*command)) queue.push_back(*command);
      }
    }
    job();
    if (release == Release::kNow) release_spent();
  });
  sweeping = false;
  busy_.store(false, std::memory_order_release);
}

void Pending::release_spent() {
  for (cl_event event : spent_) next.clReleaseEvent(event);
  spent_.clear();
}

void Pending::send_finished() {
  with_queues(0, Release::kNow, [&] { sweep(false); });
}

void Pending::send_all_finished() {
  with_queues(kSecond, Release::kNow, [&] { sweep(true); });
}

void Pending::flush(bool last) {
  with_queues(kSecond, last ? Release::kNow : Release::kNextSweep, [&] {
    sweep(true);
    const auto is_under_way = [](const Command& command) {
      return status_of(command) != CL_QUEUED;
    };
    const bool under_way = std::any_of(queues_.begin(), queues_.end(), [&](const auto& entry) {
      const auto& commands = entry.second;
      return std::any_of(commands.begin(),
                         commands.front().in_order ? commands.begin() + 1 : commands.end(),
                         is_under_way);
    });
    for (auto& [stream, commands] : queues_) {
      Command& first = commands.front();
      if (first.work.kind == WorkKind::kKernel && !first.announced && is_under_way(first))
        first.announced = stream_.ring.write(Message::kUnfinished, first.work);
    }
    const bool holds_none = queues_.empty() && spent_.empty();
    left_ = under_way ? Left::kUnderWay : holds_none ? Left::kNothing : Left::kNoneUnderWay;
  });
}

void Pending::restate_clocks() {
  with_queues(kSecond, Release::kNow, [&] { clocks_.clear(); });
}

// The flusher asks the driver, since this thread may be in a signal handler that interrupted it.
void Pending::settle() {
  const int64_t deadline_ns = now_ns() + kLongestSettleNs;
  // Between two commands, nothing is under way for a moment.
  for (int quiet = 0; quiet < 5 && stream_.flusher.flush(deadline_ns - now_ns());) {
    if (left_ == Left::kNothing || now_ns() > deadline_ns) return;
    quiet = left_ == Left::kUnderWay ? 0 : quiet + 1;
    sleep_ns(kMillisecond);
  }
}

cl_uint Pending::references_to(cl_event event) {
  cl_uint held = 0;
  with_queues(kSecond, Release::kNow, [&] {
    sweep(true);
    for (const auto& [stream, commands] : queues_) {
      for (const Command& command : commands) held += command.event == event ? 1 : 0;
    }
  });
  return held;
}

void Pending::send_front(std::deque<Command>& commands) {
  while (!commands.empty() && send_if_finished(commands.front())) commands.pop_front();
}

void Pending::sweep(bool past_unfinished) {
  for (auto queue = queues_.begin(); queue != queues_.end();) {
    auto& commands = queue->second;
    send_front(commands);
    if (past_unfinished && !commands.empty() && !commands.front().in_order) {
      commands.erase(std::remove_if(commands.begin(), commands.end(),
                                    [&](Command& command) { return send_if_finished(command); }),
                     commands.end());
    }
    // An empty queue is kept until the next flush, as it will likely fill again.
    queue = commands.empty() && past_unfinished ? queues_.erase(queue) : std::next(queue);
  }
}

bool Pending::send_if_finished(Command& command) {
  const cl_int status = status_of(command);
  if (status > CL_COMPLETE) return false;
  const auto time = [&](cl_profiling_info which) {
    return status < 0 ? 0 : query<int64_t>(next.clGetEventProfilingInfo, command.event, which);
  };
  const int64_t queued_ns = time(CL_PROFILING_COMMAND_QUEUED);
  const int64_t start_ns = time(CL_PROFILING_COMMAND_START);
  const int64_t end_ns = time(CL_PROFILING_COMMAND_END);
  spent_.push_back(command.event);

  Work& work = command.work;
  if (status < 0) work.flags |= Work::kFailed;
  if (start_ns <= 0 || end_ns < start_ns || !valid_time(end_ns) || !valid_time(queued_ns)) {
    work.flags |= Work::kUntimed;
  } else {
    work.start_ns = start_ns;
    work.duration_ns = end_ns - start_ns;
    if (start_ns < queued_ns) work.flags |= Work::kBeforeLaunch;
    auto pair = clocks_[work.device].observe(queued_ns != 0 ? queued_ns : start_ns,
                                             command.call_start_ns, command.call_end_ns);
    if (pair) {
      pair->device = work.device;
      stream_.ring.write(Message::kClockPair, *pair);
    }
  }
  stream_.ring.write(Message::kWork, work);
  return true;
}

}  // namespace igt::opencl
