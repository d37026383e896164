#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"
#include "model/counters/counter_hub.h"
#include "model/device_registry.h"
#include "model/frame_ids.h"
#include "model/kernel_builds.h"
#include "model/linker.h"
#include "model/range_tracker.h"
#include "model/stall_watch.h"
#include "record/stack_table.h"

namespace igt {

// Turns the messages of one process into rows of the recording. It trusts none of them: the ring
// is in the memory of a program that may be broken.
class StreamDecoder {
 public:
  // Nothing true happened before `earliest_ns`.
  StreamDecoder(Recording& recording, DeviceRegistry& devices, CounterHub& counters,
                FrameIds& frames, KernelBuilds& builds, uint32_t process, int64_t earliest_ns);

  // Call before each round of messages.
  void set_time(int64_t time_ns) { time_ns_ = time_ns; }
  void on_message(Message type, std::string_view record);

  // Work can overtake its call, when that returns late. This gives such work another try.
  void retry_waiting_work(bool last);

  // The process is gone. `ended_ns` is 0 where it did not say goodbye.
  void finish(int64_t ended_ns);

  // After that: for how long it had been waiting for one kernel, if that was long.
  const StallWatch& stall() const { return stall_; }

  const RangeTracker& ranges() const { return ranges_; }
  StackTable& stacks() { return stacks_; }

 private:
  struct LocalDevice {
    uint32_t id = 0;
    int64_t offset_ns = 0;  // added to its times, gives the host's
  };
  struct WaitingWork {
    Work work;
    int64_t until_ns;
  };

  void dispatch(Message type, ByteReader record);
  void dispatch_counters(Message type, ByteReader record);
  void on_work(Work work);
  void on_call(Call call);
  void on_memory_event(MemoryEvent event);
  void on_failed_launch(FailedLaunch launch);
  void on_clock_pair(const ClockPair& pair);
  bool add_if_linked(Work& work);
  std::optional<Measurement> take_measurement(Work& work);
  void add_unlinked(const Work& work);
  void add_work(const Work& work);

  uint32_t stack(uint32_t local);
  uint32_t name(uint32_t local) const { return local < names_.size() ? names_[local] : 0; }
  LocalDevice& device(uint32_t local);
  Linker& linker(Api api) { return linkers_[api == Api::kOpenCl ? 1 : 0]; }
  bool is_plausible(int64_t host_ns) const;
  void accept_times(int64_t start_ns, int64_t duration_ns);

  Recording& recording_;
  DeviceRegistry& registry_;
  CounterHub& counters_;
  FrameIds& frames_;
  KernelBuilds& builds_;
  const uint32_t process_;
  const int64_t earliest_ns_;
  int64_t time_ns_;
  int64_t last_event_ns_ = 0;
  bool allocated_ = false;
  std::vector<uint32_t> names_{0, kOtherName};
  std::unordered_map<uint32_t, LocalDevice> devices_;
  std::array<Linker, 2> linkers_;
  std::vector<WaitingWork> waiting_;
  StallWatch stall_;
  RangeTracker ranges_;
  StackTable stacks_{frames_.symbols};
  std::unordered_map<uint32_t, uint32_t> stack_ids_;
  std::vector<Recipe> recipes_;                             // of the plan that comes next
  std::unordered_map<uint32_t, Measurement> measurements_;  // by correlation, until the work comes
};

}  // namespace igt
