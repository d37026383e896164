#pragma once

#include <mutex>

#include "collect/cuda/callbacks.h"
#include "collect/cuda/physical_memory.h"
#include "collect/runtime/stream.h"
#include "collect/trace/cuda/cupti.h"

namespace igt {

// CUPTI reports nothing for cuMemCreate, on which PyTorch's expandable segments are built.
class VirtualMemory {
 public:
  explicit VirtualMemory(Stream& stream) : stream_(stream) {}

  // After a driver call that succeeded.
  void on_call(CudaRole role, const CUpti_CallbackData& call, uint32_t correlation);

 private:
  void send(MemoryEvent event, MemoryAction action);

  Stream& stream_;
  std::mutex mutex_;
  uint32_t correlation_ = 0;  // of the call in progress
  uint64_t blocks_made_ = 0;  // numbers the blocks, as the driver reuses a released handle
  PhysicalMemory<MemoryEvent> memory_{
      [this](const MemoryEvent& event) { send(event, MemoryAction::kFree); }};
};

}  // namespace igt
