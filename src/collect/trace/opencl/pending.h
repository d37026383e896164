#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "collect/runtime/stream.h"
#include "collect/trace/opencl/device_clock.h"
#include "collect/trace/opencl/layer.h"

namespace igt::opencl {

// Commands whose times the driver does not have yet. Asking for them in batches is cheaper than a
// callback for each event.
class Pending final : public Backend {
 public:
  explicit Pending(Stream& stream) : stream_(stream) {}

  void add(const Command& command);

  // Sends the finished commands at the front of each queue, unless another thread is at it.
  void send_finished();

  // Sends every finished command, and lets go of its event.
  void send_all_finished();

  // The same from the flusher's thread, which leaves the events to the next sweep: NVIDIA's driver
  // stalls a thread that enqueues, for up to a fifth of a second, while another releases events.
  void flush(bool last) override;

  void restate_clocks();

  // Waits a few seconds at most for the work that the device has begun, and what follows it.
  void settle();

  // Flushes, then counts the references that igt still holds to this event.
  cl_uint references_to(cl_event event);

 private:
  enum class Release { kNow, kNextSweep };

  template <class Job>
  void with_queues(int64_t patience_ns, Release release, Job job);
  void release_spent();
  void send_front(std::deque<Command>& commands);
  void sweep(bool past_unfinished);
  bool send_if_finished(Command& command);

  Stream& stream_;

  enum class Left { kNothing, kNoneUnderWay, kUnderWay };
  std::atomic<Left> left_ = Left::kNothing;  // by the last flush

  std::mutex added_mutex_;  // never held across a call of the driver
  std::vector<Command> added_;

  std::atomic<bool> busy_ = false;  // guards the rest, and is only ever waited for briefly
  std::vector<Command> taken_;
  std::vector<cl_event> spent_;  // of commands that are sent
  std::unordered_map<uint32_t, std::deque<Command>> queues_;
  std::unordered_map<uint32_t, DeviceClock> clocks_;
};

}  // namespace igt::opencl
