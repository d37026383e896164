#pragma once

#include <unordered_map>
#include "base/bytes.h"
#include "model/device_registry.h"
#include "model/frame_ids.h"
#include "record/decode/stack_table.h"

namespace igt {

// No message is trusted: the ring is in the memory of a program that may be broken.
inline void require_possible(bool condition) {
  if (!condition) throw Error("impossible record");
}

// One process that sends messages: what its own ids stand for in the recording, and which times it
// can have seen.
class Sender {
 public:
  struct LocalDevice {
    DeviceId id{};
    int64_t offset_ns = 0;  // added to its times, gives the host's
  };

  // Nothing true happened before `earliest_ns`.
  Sender(Recording& into, DeviceRegistry& devices, FrameIds& frames, ProcessId id,
         int64_t earliest_ns)
      : recording(into),
        process(id),
        time_ns(earliest_ns),
        stacks(frames.symbols),
        registry_(devices),
        frames_(frames),
        earliest_ns_(earliest_ns) {}

  void on_name(ByteReader record);
  void on_device(ByteReader record);
  void on_rank();  // its process has got one
  void on_clock_pair(const ClockPair& pair);

  NameId name(uint32_t local) const { return local < names_.size() ? names_[local] : NameId(); }
  LocalDevice& device(uint32_t local);
  DeviceId device_named(uint32_t local_name);  // for one that the process says no more of
  FrameId stack(uint32_t local);

  bool is_plausible(int64_t host_ns) const;
  // Throws where they are not.
  void accept_times(int64_t start_ns, int64_t duration_ns);
  int64_t last_event_ns() const { return last_event_ns_; }

  Recording& recording;
  const ProcessId process;
  int64_t time_ns;  // of this round of messages
  StackTable stacks;

 private:
  DeviceRegistry& registry_;
  FrameIds& frames_;
  const int64_t earliest_ns_;
  int64_t last_event_ns_ = 0;
  std::vector<NameId> names_{0, kOtherName};
  std::unordered_map<uint32_t, LocalDevice> devices_;
  std::unordered_map<uint32_t, DeviceId> named_devices_;
  std::unordered_map<uint32_t, FrameId> stack_ids_;
};

}  // namespace igt
