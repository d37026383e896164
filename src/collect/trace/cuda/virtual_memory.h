#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "collect/cuda/callbacks.h"
#include "collect/runtime/stream.h"
#include "collect/trace/cuda/cupti.h"

namespace igt {

// CUPTI reports nothing for cuMemCreate, on which PyTorch's expandable segments are built.
// Such memory counts from its creation until it is both released and unmapped.
class VirtualMemory {
 public:
  explicit VirtualMemory(Stream& stream) : stream_(stream) {}

  // After a driver call that succeeded.
  void on_call(CudaRole role, const CUpti_CallbackData& call, uint32_t correlation);

 private:
  using Handle = CUmemGenericAllocationHandle;
  struct Block {
    MemoryEvent event;
    int64_t holders = 1;  // the handle, and each mapping
  };

  void drop(uint64_t block, uint32_t correlation);

  Stream& stream_;
  std::mutex mutex_;
  uint64_t blocks_made_ = 0;  // numbers the blocks, as the driver reuses a released handle
  std::unordered_map<uint64_t, Block> blocks_;
  std::unordered_map<Handle, uint64_t> handles_;
  std::map<CUdeviceptr, uint64_t> mappings_;
};

}  // namespace igt
