// What the exact check's patches and the host share.
#pragma once

#include "collect/check/range_layout.h"

namespace igt::mem {

constexpr uint32_t kCallsKept = 7;
constexpr uint32_t kFaultSlots = 4096;
constexpr uint32_t kExactCountLimit = 1 << 14;  // past it, the host hears of every 1024th
constexpr uint32_t kMallocSites = 64;

// The low halves of two addresses. The target may be an offset from the kernel's start.
struct CallRecord {
  uint32_t pc, target;
};

struct DeviceFault {
  enum Kind : uint32_t { kGlobal, kShared, kHeap, kHeapFree };
  enum Flag : uint32_t { kWrites = 1, kMisaligned = 2, kFreed = 4, kOutside = 8, kInZone = 16 };

  uint32_t sequence;  // its number from 1, written last
  uint32_t count;
  uint32_t launch, kind, flags, bytes;
  uint64_t pc, address;
  uint32_t block[3], thread[3];
  // The shared memory or the heap block that it was meant for, and where that was allocated.
  uint64_t near_address, near_bytes, near_pc;
  uint32_t near_launch;  // with kInZone, the moment of the node's capture
  CallRecord calls[kCallsKept];
};

// What one call of malloc in a kernel has allocated and not yet freed.
struct MallocSite {
  unsigned long long pc, bytes;
  uint32_t launch, count;
};

// In host memory, which outlives a kernel that is stopped.
struct Mailbox {
  uint32_t published;  // the highest sequence
  uint32_t heap_is_full;
  uint32_t has_undecided;  // a node of an unknown moment has touched what is a zone at some time
  MallocSite mallocs[kMallocSites];
  DeviceFault faults[kFaultSlots];
};

struct HeapBlock {
  unsigned long long address;  // 0 where the slot is free
  uint64_t bytes, pc;
  uint32_t launch;
  uint32_t live;
};

// The latest call of each function that one thread has made.
struct ThreadCalls {
  uint32_t owner, next;
  CallRecord calls[kCallsKept];
};

constexpr uint32_t kHeapSlots = 1 << 17;
constexpr uint32_t kThreadSlots = 160 * 2048;

// One for a context.
struct ContextState {
  uint32_t faults_claimed;
  uint32_t heap_classes;  // a bit for each size of granule that a block is filed under
  uint32_t heap_is_full;
  unsigned long long heap_low_inverted, heap_high;
  HeapBlock heap[kHeapSlots];
  ThreadCalls threads[kThreadSlots];
};

// An instruction that has faulted in a launch.
struct Site {
  unsigned long long key;
  unsigned long long
      written;  // the launch, then the sequence of its DeviceFault once that is whole
  uint32_t count;
};

// What a graph's kernel cannot be told by its word. It finds this by its %gridid.
struct GraphNode {
  uint64_t grid;
  uint32_t shared_end;  // of its static shared memory
  uint32_t moment;      // of its capture, or 0
};

constexpr uint32_t kNodeSlots = 1 << 15;
constexpr uint32_t kHintSlots = 8192;
constexpr uint32_t kSiteSlots = 1024;

// One for a stream, which brings it up to date in order with its kernels. It has memory only for
// as many ranges as it needs.
struct alignas(16) Table {
  uint32_t hints[kHintSlots];  // by instruction: the range that it last touched
  Site sites[kSiteSlots];
  struct Links {
    ContextState* context;
    Mailbox* mailbox;
  } links;
  struct Zones {
    const GraphZone* sorted;
    uint64_t count;
  } zones;
  GraphNode nodes[kNodeSlots];
  DirectoryEntry directory[kLeafLimit];
  Range ranges[kLeafLimit * kLeafSlots];
};

// A patch gets one word for its launch, and reading memory for more would slow every access. From
// the top: the table's address, the launch's id, whether the word may be another kernel's, and
// otherwise where shared memory ends. Its low half is never 0.
//
// A kernel that another launches gets its parent's word. A graph's kernels get the word of the last
// one that the driver submits with them.
constexpr uint32_t kTableAlignmentBits = 21;
constexpr uint32_t kSharedEndBits = 18;
constexpr uint64_t kMayBeAnothers = uint64_t{1} << kSharedEndBits;
constexpr uint32_t kLaunchShift = kSharedEndBits + 1, kLaunchBits = 17;
constexpr uint32_t kTableShift = kLaunchShift + kLaunchBits;

}  // namespace igt::mem
