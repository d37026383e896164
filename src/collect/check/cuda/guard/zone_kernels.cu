#include "collect/check/cuda/guard/zone_layout.h"
#include "collect/check/marks.h"

using namespace igt::mem;

// Marks a zone, after logging what had changed in it.
extern "C" __global__ void igt_check_zones(const ZoneJob job) {
  __shared__ uint32_t first, last;
  const Zone zone = job.zones[blockIdx.x];
  auto* bytes = reinterpret_cast<uint8_t*>(zone.address);  // NOLINT(performance-no-int-to-ptr)
  if (threadIdx.x == 0) {
    first = zone.bytes;
    last = 0;
  }
  __syncthreads();
  for (uint32_t i = threadIdx.x; i < zone.bytes; i += kZoneThreads) {
    const uint64_t place = zone.address + i;
    const auto mark = static_cast<uint8_t>(mark_word(place / 8) >> place % 8 * 8);
    if (job.log != nullptr) {
      if (bytes[i] == mark) continue;
      atomicMin(&first, i);
      atomicMax(&last, i);
    }
    bytes[i] = mark;
  }
  __syncthreads();
  if (threadIdx.x != 0 || job.log == nullptr || first == zone.bytes) return;
  const uint32_t number = atomicAdd(&job.log->count, 1);
  volatile Damage& damage = job.log->slots[number % kDamageSlots];
  damage.launch = job.launch;
  damage.address = zone.address + first;
  damage.owner = zone.owner;
  damage.bytes = last - first + 1;
  __threadfence_system();
  damage.sequence = number + 1;
}
