#include "collect/trace/cuda/virtual_memory.h"

#include "base/clock.h"
#include "collect/trace/cuda/decode.h"

namespace igt {
namespace {

template <class Parameters>
const Parameters& arguments_of(const CUpti_CallbackData& call) {
  return *static_cast<const Parameters*>(call.functionParams);
}

}  // namespace

void VirtualMemory::on_call(CudaRole role, const CUpti_CallbackData& call, uint32_t correlation) {
  const std::lock_guard lock(mutex_);
  correlation_ = correlation;
  if (role == CudaRole::kCreatePhysical) {
    const auto& create = arguments_of<cuMemCreate_params>(call);
    if (create.prop->location.type != CU_MEM_LOCATION_TYPE_DEVICE) return;
    MemoryEvent event;
    event.bytes = static_cast<int64_t>(create.size);
    event.address = ++blocks_made_;  // it has no address of its own
    event.device = cuda_device_id(static_cast<uint32_t>(create.prop->location.id));
    event.kind = MemoryKind::kDevice;
    memory_.create(*create.handle, event);
    send(event, MemoryAction::kAllocate);
  } else if (role == CudaRole::kRetainPhysical) {
    const auto& retain = arguments_of<cuMemRetainAllocationHandle_params>(call);
    memory_.retain(*retain.handle, reinterpret_cast<uint64_t>(retain.addr));
  } else if (role == CudaRole::kReleasePhysical) {
    memory_.release(arguments_of<cuMemRelease_params>(call).handle);
  } else if (role == CudaRole::kMapPhysical) {
    const auto& map = arguments_of<cuMemMap_params>(call);
    memory_.map(map.ptr, map.size, map.handle);
  } else {
    const auto& unmap = arguments_of<cuMemUnmap_params>(call);
    memory_.unmap(unmap.ptr, unmap.size);
  }
}

void VirtualMemory::send(MemoryEvent event, MemoryAction action) {
  event.start_ns = now_ns();
  event.correlation = correlation_;
  event.action = action;
  stream_.ring.write(Message::kMemoryEvent, event);
}

}  // namespace igt
