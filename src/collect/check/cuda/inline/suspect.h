// For code on the GPU: what an inline check has found, on its way to the host.
#pragma once

#include "collect/check/cuda/faults/publishing.h"
#include "collect/check/cuda/inline/device_layout.h"

// NOLINTBEGIN(performance-no-int-to-ptr)
namespace igt::mem {

struct Suspect : ptx::Request {
  uint64_t pc, near_address, near_bytes, near_pc;
  uint32_t alignment, kind, flags, near_launch;
  int64_t next;  // to look up
};
static_assert(sizeof(Suspect) <= ptx::kRequestBytes);
using Access = volatile Suspect;

#define IGT_INLINE __device__ __forceinline__

IGT_INLINE Access& access_at(uint32_t place) {
  return *static_cast<Access*>(__cvta_local_to_generic(place));
}

template <class Value>
IGT_INLINE Value* global_at(uint64_t address) {
  return static_cast<Value*>(__cvta_global_to_generic(address));
}

IGT_INLINE const ptx::CheckArguments& arguments_of(const Access& access) {
  return *reinterpret_cast<const ptx::CheckArguments*>(access.arguments);
}

IGT_INLINE const ptx::GraphState* graph_of(const Access& access) {
  return global_at<ptx::GraphState>(arguments_of(access).graph);
}

struct Log {
  IGT_INLINE static InlineLog& of(const Access& access) {
    return *global_at<InlineLog>(arguments_of(access).log);
  }
  IGT_INLINE static uint32_t launch(const Access& access) { return access.near_launch; }
  IGT_INLINE static Site* sites(const Access& access) { return of(access).sites; }
  IGT_INLINE static uint32_t& claimed(const Access& access) { return of(access).faults_claimed; }
  IGT_INLINE static Mailbox& mailbox(const Access& access) {
    return *global_at<Mailbox>(of(access).mailbox);
  }

  IGT_INLINE static void add_calls(const Access& access, volatile DeviceFault& fault) {
#pragma unroll 1
    for (uint32_t i = 0; i < kCallsKept; ++i) {
      const uint32_t shift = i * ptx::kCallerBits;
      fault.calls[i].pc = shift < 64 ? static_cast<uint16_t>(access.callers >> shift) : 0;
    }
  }
};

template <class Value>
IGT_INLINE Value unpacked(uint64_t word) {
  Value value;
  memcpy(&value, &word, sizeof value);
  return value;
}

// With a choice between a global pointer and a generic one, nvcc 13.0 may never end.
IGT_INLINE uint32_t launch_in(const ptx::CheckArguments& arguments) {
  return arguments.graph != 0 ? reinterpret_cast<const ptx::GraphState*>(arguments.graph)->launch
                              : arguments.launch;
}

IGT_INLINE uint64_t pc_of(const Access& access, uint64_t site) {
  return uint64_t{arguments_of(access).kernel} << kKernelShift | site << kSiteShift;
}

IGT_INLINE void set_site(Access& access, uint64_t site) {
  access.near_launch = launch_in(arguments_of(access));
  access.pc = pc_of(access, site);
}

// For one that is not of bounds.
IGT_INLINE void describe_finding(Access& access, DeviceFault::Kind kind, uint32_t flags,
                                 uint64_t site) {
  access.kind = kind;
  access.flags = flags;
  access.alignment = 0;
  access.near_address = access.near_bytes = access.near_pc = 0;
  set_site(access, site);
}

// A race or a barrier has a second side.
struct TwoSided : Suspect {
  DeviceFault::Other other;
};

struct TwoSidedLog : Log {
  IGT_INLINE static void add_calls(const volatile TwoSided& access, volatile DeviceFault& fault) {
    Log::add_calls(access, fault);
#pragma unroll 1
    for (uint32_t i = 0; i < 3; ++i) {
      fault.other.block[i] = access.other.block[i];
      fault.other.thread[i] = access.other.thread[i];
    }
    fault.other.own_way = access.other.own_way;
    fault.other.way = access.other.way;
  }
};

IGT_INLINE uint32_t own_thread() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
IGT_INLINE uint32_t threads_of_block() { return blockDim.x * blockDim.y * blockDim.z; }
IGT_INLINE uint64_t own_block() {
  return (uint64_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}
IGT_INLINE bool is_first_of(uint32_t lanes) {
  return __ffs(static_cast<int>(lanes)) - 1 == own_thread() % 32;
}

IGT_INLINE void set_index(volatile uint32_t* index, uint32_t number, dim3 sides) {
  index[0] = number % sides.x;
  index[1] = number / sides.x % sides.y;
  index[2] = number / sides.x / sides.y;
}

}  // namespace igt::mem
// NOLINTEND(performance-no-int-to-ptr)
