// Sends what the collector does when PyTorch refuses a tensor, and fails. With an argument, the
// program first goes on to get a smaller one.
#include "base/clock.h"
#include "collect/runtime/stream.h"

int main(int count, char** /*words*/) {
  using namespace igt;
  Stream* stream = Stream::get();
  if (stream == nullptr) return 2;
  stream->ring.write(Message::kDevice, DeviceMessage{1, 0, Api::kCuda, {}, {}}, "GPU");
  const auto send = [&](MemoryAction action, int64_t bytes) {
    MemoryEvent event;
    event.start_ns = now_ns();
    event.bytes = bytes;
    event.address = static_cast<uint64_t>(bytes);
    event.device = 1;
    event.action = action;
    event.memory = Memory::kTensor;
    stream->ring.write(Message::kMemoryEvent, event);
  };
  send(MemoryAction::kAllocate, 4096);
  send(MemoryAction::kFail, 1 << 30);
  if (count > 1) send(MemoryAction::kAllocate, 512);
  return 1;
}
