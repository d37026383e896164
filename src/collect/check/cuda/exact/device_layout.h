// What the exact check's patches and the host share.
#pragma once

#include "collect/check/cuda/faults/fault_layout.h"
#include "collect/check/range_layout.h"

namespace igt::mem {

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

// What a graph's kernel cannot be told by its word. It finds this by its %gridid.
struct GraphNode {
  uint64_t grid;
  uint32_t shared_end;  // of its static shared memory
  uint32_t moment;      // of its capture, or 0
};

constexpr uint32_t kNodeSlots = 1 << 15;
constexpr uint32_t kHintSlots = 8192;

// One for a stream, which brings it up to date in order with its kernels. It has memory only for
// as many ranges as it needs.
struct alignas(16) Table {
  uint32_t hints[kHintSlots];  // by instruction and page: the range that it last touched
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
constexpr uint32_t kLaunchShift = kSharedEndBits + 1;
constexpr uint32_t kTableShift = kLaunchShift + kLaunchBits;

}  // namespace igt::mem
