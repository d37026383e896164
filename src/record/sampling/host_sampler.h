#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "model/frame_ids.h"
#include "record/decode/stack_table.h"
#include "record/sampling/sampled_thread.h"

namespace igt {

// Samples the threads of processes, on a thread of its own. Symbols are looked up by the caller's,
// since a large library takes a while to read.
class HostSampler {
 public:
  HostSampler(Recording& recording, FrameIds& frames, Sampling sampling);
  HostSampler(const HostSampler&) = delete;
  HostSampler& operator=(const HostSampler&) = delete;
  ~HostSampler();

  // Their pids by their ids in the recording. It samples these and no others.
  void watch(std::map<uint32_t, pid_t> processes);

  // Moves the samples so far to the recording.
  void hand_over();

  // Stops sampling until the next watch, and hands over the rest.
  void rest();

 private:
  struct Shared {
    std::map<uint32_t, pid_t> wanted;
    uint64_t asked = 0, followed = 0;
    std::vector<RawSample> samples;
    CodeIds::Added codes;
    std::set<std::string> notes;
    int64_t lost = 0;
  };
  class Worker;

  uint32_t stack_of(const std::vector<RawFrame>& frames);

  Recording& recording_;
  FrameIds& frames_;
  StackTable table_{frames_.symbols};
  std::unordered_map<std::string, uint32_t> stacks_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Shared shared_;
  std::atomic<bool> ending_ = false;
  std::thread thread_;
};

}  // namespace igt
