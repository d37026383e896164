#include "collect/trace/cuda/virtual_memory.h"

#include "base/clock.h"
#include "collect/trace/cuda/decode.h"

namespace igt {
namespace {

template <class Parameters>
const Parameters& parameters_of(const CUpti_CallbackData& call) {
  return *static_cast<const Parameters*>(call.functionParams);
}

}  // namespace

void VirtualMemory::on_call(CudaRole role, const CUpti_CallbackData& call, uint32_t correlation) {
  const std::lock_guard lock(mutex_);
  if (role == CudaRole::kCreatePhysical) {
    const auto& create = parameters_of<cuMemCreate_params>(call);
    if (create.prop->location.type != CU_MEM_LOCATION_TYPE_DEVICE) return;
    MemoryEvent& event = blocks_[handles_[*create.handle] = ++blocks_made_].event;
    event.start_ns = now_ns();
    event.bytes = static_cast<int64_t>(create.size);
    event.address = blocks_made_;  // it has no address of its own
    event.device = cuda_device_id(static_cast<uint32_t>(create.prop->location.id));
    event.correlation = correlation;
    event.kind = MemoryKind::kDevice;
    stream_.ring.write(Message::kMemoryEvent, event);
  } else if (role == CudaRole::kReleasePhysical) {
    const auto held = handles_.extract(parameters_of<cuMemRelease_params>(call).handle);
    if (held) drop(held.mapped(), correlation);
  } else if (role == CudaRole::kMapPhysical) {
    const auto& map = parameters_of<cuMemMap_params>(call);
    const auto held = handles_.find(map.handle);
    if (held == handles_.end()) return;  // imported: another process counts it
    ++blocks_[mappings_[map.ptr] = held->second].holders;
  } else {
    const auto& unmap = parameters_of<cuMemUnmap_params>(call);
    for (auto mapping = mappings_.lower_bound(unmap.ptr);
         mapping != mappings_.end() && mapping->first < unmap.ptr + unmap.size;
         mapping = mappings_.erase(mapping)) {
      drop(mapping->second, correlation);
    }
  }
}

void VirtualMemory::drop(uint64_t block, uint32_t correlation) {
  if (--blocks_[block].holders > 0) return;
  MemoryEvent event = blocks_.extract(block).mapped().event;
  event.start_ns = now_ns();
  event.correlation = correlation;
  event.action = MemoryAction::kFree;
  stream_.ring.write(Message::kMemoryEvent, event);
}

}  // namespace igt
