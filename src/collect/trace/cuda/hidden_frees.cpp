#include "collect/trace/cuda/hidden_frees.h"

#include "base/clock.h"
#include "collect/trace/cuda/decode.h"

namespace igt {
namespace {

thread_local struct {
  std::optional<uint64_t> switches;  // when the call began
  bool hides;
  uint32_t device;
} underway;

CUdeviceptr freed_by(const CUpti_CallbackData& call) {
  return static_cast<const cuMemFree_v2_params*>(call.functionParams)->dptr;
}

}  // namespace

uint32_t HiddenFrees::device_of(CUdeviceptr address) const {
  uint32_t ordinal = 0;
  driver().pointer_attribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address);
  return cuda_device_id(ordinal);
}

void HiddenFrees::before(CudaRole role, const CUpti_CallbackData& call) {
  underway = {switches_, false, 0};
  if (role == CudaRole::kAllocate) return;
  underway.device = device_of(freed_by(call));
  CUmemoryPool pool = nullptr;
  underway.hides = role == CudaRole::kFreeOnStream &&
                   driver().pointer_attribute(&pool, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                                              freed_by(call)) == CUDA_SUCCESS &&
                   pool == nullptr;
  if (!underway.hides) return;
  const std::lock_guard lock(mutex_);
  if (underway_++ > 0) return;
  ++switches_;
  cupti_.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_MEMORY2);
}

void HiddenFrees::after(CudaRole role, const CUpti_CallbackData& call, bool succeeded,
                        uint32_t correlation) {
  const auto [switches, hides, device] = std::exchange(underway, {});
  if (hides) {
    const std::lock_guard lock(mutex_);
    if (--underway_ == 0) {
      cupti_.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMORY2);
      ++switches_;
    }
  }
  if (!succeeded || !switches || (*switches % 2 == 0 && *switches == switches_)) return;
  MemoryEvent event;
  event.start_ns = now_ns();
  event.kind = MemoryKind::kDevice;
  event.correlation = correlation;
  cupti_.cuptiGetContextId(call.context, &event.context);
  if (role == CudaRole::kAllocate) {
    const auto& made = *static_cast<const cuMemAlloc_v2_params*>(call.functionParams);
    event.address = *made.dptr;
    event.bytes = static_cast<int64_t>(made.bytesize);
    event.device = device_of(event.address);
  } else {
    event.address = freed_by(call);
    event.action = MemoryAction::kFree;
    event.device = device;
  }
  if (event.address != 0) stream_.ring.write(Message::kMemoryEvent, event);
}

}  // namespace igt
