#pragma once

#include <atomic>
#include <mutex>

#include "collect/cuda/callbacks.h"
#include "collect/cuda/driver.h"
#include "collect/runtime/stream.h"
#include "collect/trace/cuda/cupti.h"

namespace igt {

// While it records allocations, CUPTI crashes in cuMemFreeAsync of memory that is from no pool. So
// it is switched off for such a call, and this reports what it misses meanwhile, on any thread.
class HiddenFrees {
 public:
  HiddenFrees(const Cupti& cupti, Stream& stream) : cupti_(cupti), stream_(stream) {}

  // Around each call of the driver that allocates or frees device memory.
  void before(CudaRole role, const CUpti_CallbackData& call);
  void after(CudaRole role, const CUpti_CallbackData& call, bool succeeded, uint32_t correlation);

 private:
  uint32_t device_of(CUdeviceptr address) const;

  const Cupti& cupti_;
  Stream& stream_;
  std::mutex mutex_;
  int underway_ = 0;
  std::atomic<uint64_t> switches_ = 0;  // odd while CUPTI is off
};

}  // namespace igt
