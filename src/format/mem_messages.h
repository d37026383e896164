// What the memory checker inside a process tells igt mem. Ids are the process's own, from 1.
#pragma once

#include "format/messages.h"

namespace igt {

enum class Memory : uint8_t {
  kNone,
  // From the driver.
  kDevice,
  kPitched,
  kManaged,
  kPooled,  // stream-ordered
  kArray,
  kPhysical,  // a handle of the virtual memory API
  kBuffer,
  kImage,
  kSvm,
  // Not device memory, or a part of some that is counted already.
  kPinned,
  kSubBuffer,
  kKernelHeap,
  kBlock,  // of a custom allocator
  kTensor,
  // Never leaked.
  kMapping,
  kVariable,
  kForeign,
  kShared,
  kLast = kShared
};

constexpr bool can_leak(Memory memory) { return memory <= Memory::kTensor; }
constexpr bool is_block(Memory memory) {
  return memory == Memory::kBlock || memory == Memory::kTensor;
}
// Blocks have a peak of their own, under their allocator's name.
constexpr bool counts_toward_peak(Memory memory) {
  return memory <= Memory::kSvm || is_block(memory);
}

enum class FaultKind : uint8_t {
  kRead,
  kWrite,
  kAccess,  // out of bounds, and not known to be one or the other
  kUseAfterFree,
  kMisaligned,
  kDoubleFree,
  kInvalidFree,
  kCopy,
  kMemset,
  kAssert,
  kTrap,  // or any other exception that is not of memory
  kLast = kTrap
};

enum class FoundBy : uint8_t {
  kCall,
  kPatch,
  kRedZone,
  kGuardPage,
  kHardware,
  kCrash,
  kLast = kCrash
};

// Text: the next piece of a cubin.
struct ImageMessage {
  uint32_t id = 0;
};

struct AllocationMessage {
  uint64_t id = 0, bytes = 0;
  int64_t time_ns = 0;
  uint32_t stack = 0, device = 0;  // the device is a name's id
  uint32_t count = 1;              // kernels' own allocations come summed
  Memory memory = Memory::kNone;
};

struct ReleaseMessage {
  enum How : uint8_t {
    kFreed,
    kSwept,  // it went with its context, and the program never freed it
    kPool    // it stays, as the cache of an allocator whose blocks are known
  };
  uint64_t id = 0;
  How how = kFreed;
};

// An allocation that failed. Text: the error.
struct RefusalMessage {
  uint64_t bytes = 0;
  uint32_t stack = 0, device = 0;
};

struct AllocationFacts {
  uint64_t address = 0, bytes = 0;
  uint32_t stack = 0, freed_by = 0;
  Memory memory = Memory::kNone;
  uint8_t freed = 0;
};

// Text: the kernel's symbol, then the function that was called. Where the hardware found it, lines
// take the function's place: the error, the assertion or nothing, and each other suspect's symbol.
struct FaultMessage {
  enum Flag : uint8_t {
    kHasAddress = 1,
    kHasThread = 2,
    kAtLeast = 4,  // there may have been more than `count`
    kWrites = 8,
    kReads = 16,
    kFatal = 32  // the GPU stopped, so the program could no longer free anything
  };
  FaultKind kind = FaultKind::kAccess;
  FoundBy found_by = FoundBy::kCall;
  uint8_t flags = 0;
  uint32_t kernel_bytes = 0;
  int64_t count = 1;
  uint64_t address = 0, bytes = 0;
  uint32_t host_stack = 0, device_stack = 0;
  std::array<uint32_t, 3> block{}, thread{};
  AllocationFacts allocation;  // the nearest, or none
};

// Text: what was left unchecked, and why.
struct UncheckedMessage {
  uint8_t withholds_verdict = 0;  // it is more than the check always leaves out
};

// Launches since the last such message.
struct ActivityMessage {
  int64_t checked = 0;
  int64_t passed_over = 0;  // as the user asked
  int64_t unchecked = 0;    // igt could not check them, so the run gets no verdict
};

}  // namespace igt
