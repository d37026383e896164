#pragma once

#include "record/sampling/perf_event.h"
#include "record/sampling/sample_beat.h"
#include "record/sampling/sampled_process.h"

namespace igt {

// A stretch in which a thread stayed in one place. With no frames, it ran where none can be seen.
struct RawSample {
  HostSample row;
  std::vector<RawFrame> frames;
};

struct Sampling {
  int64_t interval_ns;
  // Only the threads of Python, and only its frames. That just reads memory, so it is always safe.
  bool only_python;
};

// Follows one thread by the wall clock. Whether it runs or waits is looked up at each interval. A
// thread that waits is unwound where it sleeps, and one that runs from the kernel's latest sample.
class SampledThread {
 public:
  SampledThread(SampledProcess& process, uint32_t process_id, pid_t pid, pid_t thread,
                Sampling sampling);

  // False where the thread is gone. A stretch that has ended goes to `ended`.
  bool look(int64_t time_ns, std::vector<RawSample>& ended);

  // Hands over the stretch so far.
  void cut(std::vector<RawSample>& ended);

  // The kernel's next sample either makes the descriptor readable or is due at a time. The other is
  // then -1 or INT64_MAX.
  int descriptor() const { return event_ && wakes_ ? event_->descriptor() : -1; }
  int64_t sample_due_ns() const { return wakes_ ? INT64_MAX : sample_due_ns_; }
  void take_sample();

  // The errno with which the kernel refused to sample it, or to show it. 0 where it did not.
  int perf_error() const { return perf_error_; }
  int reading_error() const { return reading_error_; }

 private:
  void open_event();
  std::vector<RawFrame> running_frames(int64_t time_ns);
  std::vector<RawFrame> python_frames();
  bool moves_bulk_data(int64_t time_ns);
  void reach(int64_t time_ns, HostSample::State state, std::vector<RawFrame> frames,
             std::vector<RawSample>& ended);

  SampledProcess& process_;
  const pid_t pid_, thread_;
  const int64_t interval_ns_;
  const bool only_python_;
  Fd system_call_, schedule_;  // its files in /proc
  std::string last_schedule_;
  std::unique_ptr<PerfEvent> event_;
  int perf_error_ = 0, reading_error_ = 0;
  bool has_run_ = false, wakes_ = true;
  SampleBeat beat_;
  int64_t sample_due_ns_ = INT64_MAX, seek_until_ns_ = 0;

  RawSample current_;
  int64_t asleep_since_ns_ = 0, next_look_ns_ = 0;
  std::vector<RawFrame> latest_;  // while it ran
  int uses_of_latest_ = 0;
  int64_t ran_ns_ = 0;  // on a core, in all
  int64_t next_stop_ns_ = 0, moved_bytes_ = 0, bulk_until_ns_ = 0;
};

}  // namespace igt
