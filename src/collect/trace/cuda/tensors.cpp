#include "collect/trace/cuda/tensors.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/library.h"
#include "collect/runtime/rebind.h"
#include "collect/runtime/torch_allocator.h"
#include "collect/trace/cuda/decode.h"
#include "collect/trace/pytorch/operations.h"

namespace igt {
namespace {

using torch_allocator::TorchDevice;

torch_allocator::Usage* report_usage = nullptr;
torch_allocator::Failure* report_failure = nullptr;

// The allocator holds its lock meanwhile, so the ring gets a device's tensors in their true order.
void record_tensor(MemoryAction action, const void* address, int64_t bytes, size_t reserved,
                   TorchDevice device) {
  Stream* stream = Stream::if_connected();
  if (stream == nullptr || !stream->settings.operators || !stream->gate.is_wanted()) return;
  guarded([&] {
    MemoryEvent event;
    event.start_ns = now_ns();
    event.bytes = bytes;
    event.address = address_of(address);
    event.device = cuda_device_id(static_cast<uint32_t>(std::max<int>(device.index, 0)));
    event.action = action;
    event.memory = Memory::kTensor;
    event.reserved_bytes = static_cast<int64_t>(reserved);
    if (action != MemoryAction::kFree) {
      event.stack = stream->stacks.python_here();
      event.operation = current_module(*stream);
    }
    stream->ring.write(Message::kMemoryEvent, event);
  });
}

void on_usage(void* address, int64_t change, size_t allocated, size_t reserved,
              TorchDevice device) {
  report_usage(address, change, allocated, reserved, device);
  record_tensor(change > 0 ? MemoryAction::kAllocate : MemoryAction::kFree, address,
                std::abs(change), reserved, device);
}

void on_failure(int64_t bytes, size_t allocated, size_t reserved, TorchDevice device) {
  report_failure(bytes, allocated, reserved, device);
  record_tensor(MemoryAction::kFail, nullptr, bytes, reserved, device);
}

}  // namespace

void follow_tensors(Stream& stream) {
  static std::atomic<bool> tried = false;
  if (!stream.settings.operators || tried) return;
  for (const std::string& path : loaded_libraries()) {
    if (file_name(path) != torch_allocator::kLibrary || tried.exchange(true)) continue;
    const Library library(path, RTLD_NOLOAD);
    report_usage = library.find<torch_allocator::Usage>(torch_allocator::kUsage);
    report_failure = library.find<torch_allocator::Failure>(torch_allocator::kFailure);
    if (report_usage == nullptr || report_failure == nullptr ||
        rebind(torch_allocator::kFailure, reinterpret_cast<void*>(on_failure), path) == 0 ||
        rebind(torch_allocator::kUsage, reinterpret_cast<void*>(on_usage), path) == 0)
      stream.note("igt does not know this release of PyTorch, so --ops has no tensors");
  }
}

}  // namespace igt
