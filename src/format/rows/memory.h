// Allocations, and what igt mem finds.
#pragma once

#include <array>
#include "format/rows/barrier_fault.h"
#include "format/rows/events.h"

namespace igt {

// What igt mem tells apart.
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
  kLocal,
  kLast = kLocal
};
inline Words words_of(Memory /*type*/) {
  return {nullptr,  "device",  "pitched",  "managed", "pooled",     "array",       "physical",
          "buffer", "image",   "svm",      "pinned",  "sub_buffer", "kernel_heap", "block",
          "tensor", "mapping", "variable", "foreign", "shared",     "local"};
}

constexpr bool can_leak(Memory memory) { return memory <= Memory::kTensor; }
constexpr bool is_block(Memory memory) {
  return memory == Memory::kBlock || memory == Memory::kTensor;
}
// Blocks have a peak of their own, under their allocator's name.
constexpr bool counts_toward_peak(Memory memory) {
  return memory <= Memory::kSvm || is_block(memory);
}

enum class MemoryAction : uint8_t {
  kAllocate,
  kFree,
  kDestroyContext,  // frees what the context still held
  kEndProcess,      // frees what the process still held
  // Only igt mem records these, apart from a tensor that was refused.
  kAbandon,  // it went with its context, and the program never freed it
  kPool,     // it stays, as the cache of an allocator whose blocks are known
  kFail,     // the allocation was refused
  kLast = kFail
};
inline Words words_of(MemoryAction /*type*/) {
  return {"allocation", "free", "context_end", "process_end", "abandoned", "pool", "failed"};
}

struct MemoryEvent {
  static constexpr uint16_t kKind = 5;
  static constexpr RowRole kRole = RowRole::kEvent;
  static constexpr const char* kTable = "memory_events";
  int64_t start_ns = 0;
  int64_t bytes = 0;
  uint64_t address = 0;
  ProcessId process{};
  DeviceId device{};
  uint32_t context = 0, correlation = 0;
  MemoryAction action = MemoryAction::kAllocate;
  MemoryKind kind = MemoryKind::kUnknown;
  Memory memory = Memory::kNone;  // under igt prof, kTensor or nothing
  // These are igt mem's.
  uint32_t site = 0;        // that of an AllocationSite
  uint64_t allocation = 0;  // unique in its process, since blocks share addresses with their pools
  uint32_t count = 0;       // more than 1 for kernels' own allocations, which come summed
  NameId allocator{};       // of a block, which has no device
  NameId error{};
  // These are of a tensor under igt prof.
  FrameId stack{}, operation{};
  int64_t reserved_bytes = 0;  // all that its allocator has from the driver

  bool is_possible() const { return bytes >= 0 && reserved_bytes >= 0 && device <= kLastDeviceId; }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, bytes);
    IGT_COLUMN(3, address);
    IGT_COLUMN(4, process);
    IGT_COLUMN(5, device);
    IGT_COLUMN(6, context);
    IGT_DELTA(7, correlation);
    IGT_COLUMN(8, action);
    IGT_COLUMN(9, kind);
    IGT_COLUMN(10, memory);
    IGT_OPTIONAL(11, site);
    IGT_VISIT(12, allocation, "allocation", true, Coding::kDelta);
    IGT_OPTIONAL(13, count);
    IGT_COLUMN(14, allocator);
    IGT_COLUMN(15, error);
    IGT_COLUMN(16, stack);
    IGT_COLUMN(17, operation);
    IGT_VISIT(18, reserved_bytes, "reserved_bytes", true, Coding::kDelta);
  }
};

// Where a process allocates. Naming a stack takes time, so it is stated after the events.
struct AllocationSite {
  static constexpr uint16_t kKind = 13;
  static constexpr RowRole kRole = RowRole::kFinding;
  static constexpr const char* kTable = "allocation_sites";
  int64_t start_ns = 0;
  ProcessId process{};
  uint32_t site = 0;  // unique in its process
  FrameId stack{};

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, process);
    IGT_COLUMN(3, site);
    IGT_COLUMN(4, stack);
  }
};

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
  kRace,
  kUnwritten,
  kBadBarrier,
  kSameValue,  // a race of stores that agree, which is no error
  kLast = kSameValue
};
inline Words words_of(FaultKind /*type*/) {
  return {"out_of_bounds_read",
          "out_of_bounds_write",
          "out_of_bounds_access",
          "use_after_free",
          "misaligned_access",
          "double_free",
          "invalid_free",
          "out_of_bounds_copy",
          "out_of_bounds_memset",
          "device_assert",
          "trap",
          "race",
          "uninitialized_read",
          "bad_barrier",
          "same_value_stores"};
}

// One side of a race. Volatile accesses count as atomic.
enum class AccessKind : uint8_t {
  kNone,
  kRead,
  kWrite,
  kAtomicRead,
  kAtomicWrite,
  kAsyncCopy,
  kLast = kAsyncCopy
};
inline Words words_of(AccessKind /*type*/) {
  return {nullptr, "read", "write", "atomic_read", "atomic_write", "async_copy"};
}

inline Words words_of(BarrierFault /*type*/) {
  return {nullptr,        "skipped",         "divergent", "not_in_mask",
          "masks_differ", "never_completes", "bad_count"};
}

enum class FoundBy : uint8_t {
  kCall,
  kPatch,
  kRedZone,
  kGuardPage,
  kHardware,
  kCrash,
  kLast = kCrash
};
inline Words words_of(FoundBy /*type*/) {
  return {"call", "patch", "red_zone", "guard_page", "hardware", "crash"};
}

struct AllocationFacts {
  uint64_t address = 0, bytes = 0;
  FrameId stack{}, freed_by{};
  Memory memory = Memory::kNone;
  uint8_t freed = 0;
};

// One fault, however often it happened. Its time is that of the first launch or call at fault, or
// else when the checker found it.
struct MemoryError {
  static constexpr uint16_t kKind = 14;
  static constexpr RowRole kRole = RowRole::kFinding;
  static constexpr const char* kTable = "memory_errors";
  static constexpr int64_t kCountLimit = int64_t{1} << 40;
  enum Flag : uint8_t {
    kHasAddress = 1,
    kHasThread = 2,
    kAtLeast = 4,  // there may have been more than `count`
    kWrites = 8,
    kReads = 16,
    kFatal = 32,  // the GPU stopped, so the program could no longer free anything
    kHasInstruction = 64,
    kSkipped = 128
  };
  FaultKind kind = FaultKind::kAccess;
  FoundBy found_by = FoundBy::kCall;
  uint8_t flags = 0;
  uint32_t kernel_bytes = 0;  // only in the ring
  int64_t start_ns = 0, count = 1;
  uint64_t address = 0, bytes = 0;
  FrameId host_stack{}, device_stack{};
  std::array<uint32_t, 3> block{}, thread{};
  AllocationFacts allocation;  // the nearest, or none
  ProcessId process{};
  NameId kernel{}, call{};
  NameId instruction_function{};  // with the offset, the place in the kernel's machine code
  uint64_t instruction_offset = 0;
  uint32_t ptx_line = 0;  // in its stead, where the check was inline
  // These are of a fault that stopped the GPU.
  NameId gpu_error{}, assertion{};
  NameId other_suspects{};  // kernels, a line each
  FrameId traps{};          // each frame is one of the kernel's, where it has several

  NameId variable{};  // that it is in or beside
  // These are of a race or a barrier.
  AccessKind access = AccessKind::kNone, other_access = AccessKind::kNone;
  BarrierFault barrier = BarrierFault::kNone;
  uint32_t operand = 0;  // a warp's mask, or a barrier's count of threads
  FrameId other_stack{};
  std::array<uint32_t, 3> other_block{}, other_thread{};

  bool is_possible() const { return count >= 0 && count <= kCountLimit; }
  bool has_other_thread() const {
    return other_access != AccessKind::kNone || barrier == BarrierFault::kGoneAround ||
           barrier == BarrierFault::kElsewhere || barrier == BarrierFault::kMasksDiffer;
  }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, process);
    IGT_COLUMN(3, kind);
    IGT_COLUMN(4, kernel);
    IGT_COLUMN(5, call);
    IGT_COLUMN(6, count);
    IGT_COLUMN(7, found_by);
    IGT_COLUMN(8, flags);
    IGT_OPTIONAL(9, address);
    IGT_OPTIONAL(10, bytes);
    IGT_COLUMN(11, host_stack);
    IGT_COLUMN(12, device_stack);
    IGT_COLUMN(13, instruction_function);
    IGT_COLUMN(14, instruction_offset);
    IGT_NAMED(15, block[0], "block_x");
    IGT_NAMED(16, block[1], "block_y");
    IGT_NAMED(17, block[2], "block_z");
    IGT_NAMED(18, thread[0], "thread_x");
    IGT_NAMED(19, thread[1], "thread_y");
    IGT_NAMED(20, thread[2], "thread_z");
    IGT_NAMED(21, allocation.memory, "memory");
    IGT_NAMED(22, allocation.address, "allocation_address");
    IGT_NAMED(23, allocation.bytes, "allocation_bytes");
    IGT_NAMED(24, allocation.stack, "allocation_stack");
    IGT_NAMED(25, allocation.freed, "freed");
    IGT_NAMED(26, allocation.freed_by, "freed_stack");
    IGT_COLUMN(27, gpu_error);
    IGT_COLUMN(28, assertion);
    IGT_COLUMN(29, other_suspects);
    IGT_COLUMN(30, traps);
    IGT_OPTIONAL(31, ptx_line);
    IGT_COLUMN(32, variable);
    IGT_COLUMN(33, access);
    IGT_COLUMN(34, other_access);
    IGT_COLUMN(35, barrier);
    IGT_OPTIONAL(36, operand);
    IGT_COLUMN(37, other_stack);
    IGT_NAMED(38, other_block[0], "other_block_x");
    IGT_NAMED(39, other_block[1], "other_block_y");
    IGT_NAMED(40, other_block[2], "other_block_z");
    IGT_NAMED(41, other_thread[0], "other_thread_x");
    IGT_NAMED(42, other_thread[1], "other_thread_y");
    IGT_NAMED(43, other_thread[2], "other_thread_z");
  }

  bool lacks(std::string_view column) const {
    const auto starts = [&](std::string_view start) { return column.rfind(start, 0) == 0; };
    if (starts("block_") || starts("thread_")) return (flags & kHasThread) == 0;
    if (starts("other_block_") || starts("other_thread_")) return !has_other_thread();
    if (starts("allocation_") || starts("freed")) return allocation.memory == Memory::kNone;
    return starts("instruction_") && (flags & kHasInstruction) == 0;
  }
};

// How much of one process was checked. It is stated when the process ends.
struct CheckedProcess {
  static constexpr uint16_t kKind = 15;
  static constexpr RowRole kRole = RowRole::kFinding;
  static constexpr const char* kTable = "checked_processes";
  int64_t start_ns = 0;
  int64_t checked_launches = 0;
  int64_t skipped_launches = 0;    // as the user asked
  int64_t unchecked_launches = 0;  // igt could not check them, so the run gets no verdict
  ProcessId process{};
  uint8_t gpu_stopped = 0;

  bool is_possible() const {
    return checked_launches >= 0 && skipped_launches >= 0 && unchecked_launches >= 0;
  }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, process);
    IGT_COLUMN(3, checked_launches);
    IGT_COLUMN(4, skipped_launches);
    IGT_COLUMN(5, unchecked_launches);
    IGT_COLUMN(6, gpu_stopped);
  }
};

enum class CheckMethod : uint8_t { kInline, kSanitizer, kRedZones, kLast = kRedZones };
inline Words words_of(CheckMethod /*type*/) { return {"inline", "sanitizer", "red_zones"}; }

// The launches of one kernel that got one kind of check.
struct KernelCoverage {
  static constexpr uint16_t kKind = 18;
  static constexpr RowRole kRole = RowRole::kFinding;
  static constexpr const char* kTable = "checked_kernels";
  int64_t start_ns = 0, launches = 0;
  ProcessId process{};
  NameId kernel{};
  NameId reason{};  // why it was not inline, or else the instructions that were left unchecked
  CheckMethod method = CheckMethod::kInline;

  bool is_possible() const { return launches >= 0; }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, process);
    IGT_COLUMN(3, kernel);
    IGT_COLUMN(4, method);
    IGT_COLUMN(5, launches);
    IGT_COLUMN(6, reason);
  }
};

// What was left unchecked, and why.
struct Unchecked {
  static constexpr uint16_t kKind = 16;
  static constexpr RowRole kRole = RowRole::kFinding;
  static constexpr const char* kTable = "unchecked";
  int64_t start_ns = 0;
  NameId text{};
  uint8_t withholds_verdict = 0;  // it is more than the check always leaves out

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, text);
    IGT_COLUMN(3, withholds_verdict);
  }
};

// A line of --suppressions. The findings that it covers are stored too.
struct Suppression {
  static constexpr uint16_t kKind = 17;
  static constexpr RowRole kRole = RowRole::kFinding;
  static constexpr const char* kTable = "suppressions";
  int64_t start_ns = 0;
  NameId kind{}, pattern{};

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, kind);
    IGT_COLUMN(3, pattern);
  }
};

}  // namespace igt
