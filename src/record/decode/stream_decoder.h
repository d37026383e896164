#pragma once

#include "record/decode/check_decoder.h"
#include "record/decode/counter_decoder.h"

namespace igt {

// Turns the messages of one process into rows of the recording.
class StreamDecoder {
 public:
  // Nothing true happened before `earliest_ns`.
  StreamDecoder(Recording& recording, DeviceRegistry& devices, CounterHub& counters,
                FrameIds& frames, KernelBuilds& builds, ProcessId process, int64_t earliest_ns);
  StreamDecoder(const StreamDecoder&) = delete;
  StreamDecoder& operator=(const StreamDecoder&) = delete;

  // Call before each round of messages.
  void set_time(int64_t time_ns) { sender_.time_ns = time_ns; }
  void on_rank() { sender_.on_rank(); }
  void on_message(Message type, std::string_view record);

  // Work can overtake its call, when that returns late. This gives such work another try.
  void retry_waiting_work(bool last) { work_.retry_waiting_work(last); }

  // The process is gone. `ended_ns` is 0 where it did not say goodbye.
  void finish(int64_t ended_ns);

  // The memory checker is in every process, and not only in those that use a GPU.
  bool may_have_used_gpu() const { return !check_ || check_->used_gpu(); }

  const StallWatch& stall() const { return work_.stall; }
  const RangeTracker& ranges() const { return ranges_; }
  StackTable& stacks() { return sender_.stacks; }

 private:
  void dispatch(Message type, ByteReader record);
  void on_memory_event(MemoryEvent event);
  CheckDecoder& check();

  Sender sender_;
  RangeTracker ranges_;
  OperationDecoder operations_;
  WorkDecoder work_;
  CounterDecoder counters_;
  std::optional<CheckDecoder> check_;  // in a recording of igt mem
  bool allocated_ = false;
};

}  // namespace igt
