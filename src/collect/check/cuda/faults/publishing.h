// For code on the GPU. The first thread to fault at an instruction describes that in the mailbox,
// and the others count.
//
// An `Access` has DeviceFault's fields from `kind` to `near_launch`, and an `alignment`. A `Log`
// gives, for one: launch(), sites(), claimed(), mailbox() and add_calls().
#pragma once

#include "collect/check/cuda/faults/fault_layout.h"

namespace igt::mem {

constexpr uint32_t kProbeLimit = 128;
constexpr uint32_t kPatience = 1 << 20;

__device__ inline uint32_t scatter(uint64_t value) {
  return static_cast<uint32_t>(value * 0x9E3779B97F4A7C15 >> 40);
}

template <class Value>
__device__ Value fresh(const Value& value) {
  return *static_cast<const volatile Value*>(&value);
}

// Null where this launch has too many. Those of other launches are taken over.
template <class Log, class Access>
__device__ Site* claim_site(const Access& access, bool& is_first) {
  using Word = unsigned long long;
  const Word key = Word{Log::launch(access)} << (64 - kLaunchBits) |
                   access.pc << kLaunchBits >> (kLaunchBits + 4);
#pragma unroll 1
  for (uint32_t i = 0; i < kProbeLimit; ++i) {
    Site& site = Log::sites(access)[(scatter(key ^ key >> 32) + i) % kSiteSlots];
    Word seen = fresh(site.key);
    if (seen == 0 || (seen ^ key) >> (64 - kLaunchBits) != 0) {
      const Word found = atomicCAS(&site.key, seen, key);
      is_first = found == seen;
      seen = is_first ? key : found;
    }
    if (seen == key) return &site;
  }
  return nullptr;
}

__device__ inline uint32_t seconds_now() {
  uint32_t high;  // in steps of 4.3 s
  asm volatile("mov.u32 %0, %%globaltimer_hi;" : "=r"(high));
  return 4 * high;
}

template <class Log, class Access>
__device__ void publish(const Access& access, Site& site) {
  const uint32_t sequence = atomicAdd(&Log::claimed(access), 1) + 1;
  volatile DeviceFault& fault = Log::mailbox(access).faults[(sequence - 1) % kFaultSlots];
  fault.sequence = 0;
  fault.count = 1;
  fault.launch = Log::launch(access);
  fault.kind = access.kind;
  fault.flags = access.flags;
  fault.bytes = max(access.bytes, access.alignment);
  fault.pc = access.pc;
  fault.address = access.address;
  fault.block[0] = blockIdx.x;
  fault.block[1] = blockIdx.y;
  fault.block[2] = blockIdx.z;
  fault.thread[0] = threadIdx.x;
  fault.thread[1] = threadIdx.y;
  fault.thread[2] = threadIdx.z;
  fault.near_address = access.near_address;
  fault.near_bytes = access.near_bytes;
  fault.near_pc = access.near_pc;
  fault.near_launch = access.near_launch;
  Log::add_calls(access, fault);
  __threadfence_system();
  fault.sequence = sequence;
  atomicMax(&Log::mailbox(access).published, sequence);
  site.first_second = seconds_now();
  atomicExch(&site.count, 1);
  __threadfence_system();
  atomicExch(&site.written, static_cast<unsigned long long>(Log::launch(access)) << 32 | sequence);
}

// Returns its site, where it was counted there and is not the first.
template <class Log, class Access>
__device__ __forceinline__ const Site* report(const Access& access) {
  if ((access.flags & ~DeviceFault::kWrites) == 0) return nullptr;
  bool is_first = false;
  Site* const site = claim_site<Log>(access, is_first);
  if (site == nullptr) return nullptr;
  if (is_first) publish<Log>(access, *site);
  // The access may stop the GPU, so none goes ahead until the host has been told.
  unsigned long long written = 0;
  bool is_written = false;
#pragma unroll 1
  for (uint32_t i = 0; i < kPatience && !is_written; ++i) {
    written = fresh(site->written);
    is_written = written != 0 && written >> 32 == Log::launch(access);
  }
  if (is_first || !is_written) return nullptr;
  const uint32_t count = atomicAdd(&site->count, 1) + 1;
  if (count <= kExactCountLimit + 1 || count % 1024 == 0) {
    DeviceFault* const faults = Log::mailbox(access).faults;
    atomicMax(&faults[(static_cast<uint32_t>(written) - 1) % kFaultSlots].count, count);
  }
  return site;
}

}  // namespace igt::mem
