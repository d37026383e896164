// Runs on the GPU before each access of a patched kernel. An access always goes ahead, so the
// program behaves as it would have. No patch calls a function, which would cost every
// access more registers to save.
#include "collect/check/cuda/exact/device_layout.h"
#include "collect/check/cuda/faults/publishing.h"

using namespace igt::mem;

// NOLINTBEGIN(performance-no-int-to-ptr)
namespace {

// Of sanitizer_patching.h.
constexpr int kGoOn = 0;
constexpr uint32_t kIsRead = 1, kIsWrite = 2, kIsPrefetch = 8;

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
// The system has the first KiB, and cooperative groups use the start of that. In a cluster, the
// high byte of an offset says whose memory it is.
constexpr uint32_t kSharedStart = 0x400, kSharedOfSystem = 0x300, kSharedMask = 0xFFFFFF;
#else
constexpr uint32_t kSharedStart = 0, kSharedOfSystem = 0, kSharedMask = 0xFFFFFFFF;
#endif

constexpr uint64_t kHeapMargin = 256;
constexpr uint32_t kSmallestClass = 8, kClassStep = 4;

using Word = unsigned long long;

__device__ Table* table_of(Word word) {
  return reinterpret_cast<Table*>(word >> kTableShift << kTableAlignmentBits);
}
__device__ uint32_t launch_of(Word word) {
  return static_cast<uint32_t>(word >> kLaunchShift) % (1U << kLaunchBits);
}
__device__ uint32_t shared_end_of(Word word) {
  return static_cast<uint32_t>(word) % (1U << kSharedEndBits);
}
// For an access through a generic pointer, the Sanitizer API may call the patch for shared memory
// right after the one for global memory. The word's low half is then the first one's result.
__device__ bool is_stray(Word word) { return static_cast<uint32_t>(word) == kGoOn; }

__device__ bool holds(uint64_t begin, uint64_t end, uint64_t address, uint32_t bytes) {
  return address >= begin && address < end && bytes <= end - address;
}

__device__ uint32_t lane() {
  uint32_t id;
  asm("mov.u32 %0, %%laneid;" : "=r"(id));
  return id;
}

// ---- Calls -------------------------------------------------------------------------------------

// By the thread's seat in the hardware, so the table does not grow with the grid.
__device__ ThreadCalls& calls_of(const Table& table) {
  uint32_t sm, warp;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  asm volatile("mov.u32 %0, %%warpid;" : "=r"(warp));
  return table.links.context->threads[((sm * 64 + warp) * 32 + lane()) % kThreadSlots];
}

__device__ uint32_t thread_tag(Word word) {
  return scatter(word ^ blockIdx.x ^ uint64_t{blockIdx.y} << 24 ^ uint64_t{blockIdx.z} << 40) |
         1U << 31;
}

// ---- Reporting ---------------------------------------------------------------------------------

// An access that needs a closer look. It lives on the stack: held in registers, it would have each
// call of a patch save and restore more of them.
struct Suspect {
  Word word;
  uint64_t pc, address;
  const void* data;
  uint32_t bytes, alignment, how, kind, flags;
  uint32_t near_launch;
  uint64_t near_address, near_bytes, near_pc;
};
using Access = volatile Suspect;

__device__ Table& table_of(const Access& access) { return *table_of(access.word); }

struct Log {
  __device__ static uint32_t launch(const Access& access) { return launch_of(access.word); }
  __device__ static Site* sites(const Access& access) { return table_of(access).sites; }
  __device__ static uint32_t& claimed(const Access& access) {
    return table_of(access).links.context->faults_claimed;
  }
  __device__ static Mailbox& mailbox(const Access& access) {
    return *table_of(access).links.mailbox;
  }

  __device__ static void add_calls(const Access& access, volatile DeviceFault& fault) {
    const ThreadCalls& calls = calls_of(table_of(access));
    const bool is_own = calls.owner == thread_tag(access.word);
#pragma unroll 1
    for (uint32_t i = 0; i < kCallsKept; ++i) {
      fault.calls[i].pc = is_own ? calls.calls[i].pc : 0;
      fault.calls[i].target = is_own ? calls.calls[i].target : 0;
    }
  }
};

// ---- The heap of malloc in kernels --------------------------------------------------------------

// A block is filed under the granule that it starts in, of the least size that is not below its
// own.
__device__ uint32_t class_of(uint64_t bytes) {
  uint32_t bits = kSmallestClass;
  while (bits < 40 && bytes > uint64_t{1} << bits) bits += kClassStep;
  return bits;
}

__device__ uint32_t heap_slot(uint64_t granule, uint32_t bits, uint32_t probe) {
  return (scatter(granule << 6 | bits) + probe) % kHeapSlots;
}

__device__ ContextState& state_of(const Access& access) { return *table_of(access).links.context; }

__device__ uint64_t distance_to(const HeapBlock& block, uint64_t address) {
  const uint64_t begin = fresh(block.address), end = begin + fresh(block.bytes);
  return address < begin ? begin - address : address < end ? 0 : address - end + 1;
}

// A live block that has the address, or else a freed one, or else the nearest. Null where none is
// near.
__device__ HeapBlock* heap_block_for(Access& access) {
  constexpr uint32_t kNone = ~0U;
  volatile uint32_t best = kNone, best_rank = kNone;
#pragma unroll 1
  for (uint32_t bits = kSmallestClass; bits <= 40 && best_rank != 0; bits += kClassStep) {
    if ((fresh(state_of(access).heap_classes) >> bits / kClassStep & 1) == 0) continue;
#pragma unroll 1
    for (int side = -1; side <= 1 && best_rank != 0; ++side) {
#pragma unroll 1
      for (uint32_t probe = 0; probe < kProbeLimit && best_rank != 0; ++probe) {
        const uint32_t slot = heap_slot((access.address >> bits) + side, bits, probe);
        const HeapBlock& block = state_of(access).heap[slot];
        if (fresh(block.address) == 0) break;
        const uint64_t distance = distance_to(block, access.address);
        if (distance > kHeapMargin) continue;
        const uint32_t rank =
            2 * static_cast<uint32_t>(distance) + (fresh(block.live) != 0 ? 0 : 1);
        if (rank >= best_rank) continue;
        best = slot;
        best_rank = rank;
      }
    }
  }
  if (best == kNone) return nullptr;
  HeapBlock& block = state_of(access).heap[best];
  access.near_address = fresh(block.address);
  access.near_bytes = fresh(block.bytes);
  access.near_pc = fresh(block.pc);
  access.near_launch = fresh(block.launch);
  return &block;
}

__device__ void count_at_site(Mailbox& mailbox, uint64_t pc, uint32_t launch, int sign,
                              uint64_t bytes) {
  for (uint32_t i = 0; i < kMallocSites; ++i) {
    MallocSite& site = mailbox.mallocs[(scatter(pc) + i) % kMallocSites];
    const Word seen = atomicCAS(&site.pc, 0, pc);
    if (seen != 0 && seen != pc) continue;
    if (sign > 0) site.launch = launch;
    atomicAdd(&site.count, static_cast<uint32_t>(sign));
    atomicAdd(&site.bytes, static_cast<Word>(sign) * bytes);
    return;
  }
}

__device__ bool is_near_heap(const Access& access) {
  const ContextState& state = state_of(access);
  const uint64_t high = fresh(state.heap_high);
  return high != 0 && access.address < high + kHeapMargin &&
         access.address + kHeapMargin >= ~fresh(state.heap_low_inverted);
}

__device__ void judge_heap(Access& access) {
  access.kind = DeviceFault::kHeap;
  const HeapBlock* block = heap_block_for(access);
  const bool is_live = block != nullptr && fresh(block->live) != 0;
  const bool is_inside =
      is_live && holds(access.near_address, access.near_address + access.near_bytes, access.address,
                       access.bytes);
  if (is_inside || fresh(state_of(access).heap_is_full) != 0) return;
  access.flags |= DeviceFault::kOutside | (block != nullptr && !is_live ? DeviceFault::kFreed : 0);
}

// ---- Accesses ----------------------------------------------------------------------------------

// By the page too, since an instruction that follows pointers changes its allocation at each step.
__device__ uint32_t& hint_for(Table& table, uint64_t pc, uint64_t address) {
  const auto page = static_cast<uint32_t>(address >> 21);
  return table.hints[(static_cast<uint32_t>(pc) / 16 + page * 61) % kHintSlots];
}

__device__ Access& describe(Suspect& access, uint32_t kind, Word word, uint64_t pc,
                            uint64_t address, uint32_t bytes, uint32_t alignment, uint32_t how,
                            const void* data) {
  access.data = data;
  access.word = word;
  access.pc = pc;
  access.address = address;
  access.bytes = bytes;
  access.alignment = alignment;
  access.how = how;
  access.kind = kind;
  access.flags = ((how & kIsWrite) != 0 ? DeviceFault::kWrites : 0) |
                 ((address & (alignment - 1)) != 0 ? DeviceFault::kMisaligned : 0);
  access.near_address = 0;
  // Or the compiler would put it back into registers.
  auto hidden = static_cast<uint32_t>(__cvta_generic_to_local(&access));
  asm volatile("" : "+r"(hidden) : : "memory");
  return *static_cast<Access*>(__cvta_local_to_generic(hidden));
}

// The compiler may widen a load over padding, and then says which bytes are used. An atomic on 8 or
// 16 bits reads and swaps the word around them.
__device__ bool holds_used_bytes(uint64_t begin, uint64_t end, const Access& access) {
  if (holds(begin, end, access.address, access.bytes)) return true;
  if (access.bytes == 4 && (access.how & kIsRead) != 0) return holds(begin, end, access.address, 1);
  const auto* const mask = static_cast<const int*>(access.data);
  return access.how == kIsRead && mask != nullptr && *mask != 0 &&
         holds(begin, end, access.address, 32 - __clz(*mask));
}

// Null for a kernel that is no node of a graph.
__device__ const GraphNode* node_of(const Access& access) {
  if ((access.word & kMayBeAnothers) == 0) return nullptr;
  uint64_t grid;
  asm volatile("mov.u64 %0, %%gridid;" : "=l"(grid));
  const GraphNode& node = table_of(access).nodes[grid % kNodeSlots];
  return node.grid == grid ? &node : nullptr;
}

__device__ __forceinline__ void judge_zones(Access& access) {
  if ((access.word & kMayBeAnothers) == 0) return;
  const GraphZone* const zones = table_of(access).zones.sorted;
  uint32_t low = 0;
#pragma unroll 1
  for (auto high = static_cast<uint32_t>(table_of(access).zones.count); low < high;) {
    const uint32_t middle = (low + high) / 2;
    if (zones[middle].begin < access.address + access.bytes) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const GraphNode* const node = node_of(access);
  access.near_launch = node != nullptr ? node->moment : 0;
#pragma unroll 1
  while (low > 0 && zones[low - 1].begin + GraphZone::kLongest > access.address) {
    const GraphZone& zone = zones[--low];
    if (zone.begin + zone.bytes <= access.address || holds_used_bytes(0, zone.begin, access))
      continue;
    if (access.near_launch == 0) table_of(access).links.mailbox->has_undecided = 1;
    if (zone.born <= access.near_launch && access.near_launch < zone.died)
      access.flags |= DeviceFault::kInZone;
  }
}

__device__ __forceinline__ void look_at_global(Access& access) {
  if ((access.how & kIsPrefetch) != 0) return;
  if (is_near_heap(access)) {
    judge_heap(access);
  } else {
    const uint32_t slot =
        slot_for(table_of(access).directory, table_of(access).ranges, access.address);
    const Range range = table_of(access).ranges[slot];
    if (!holds_used_bytes(range.begin, range.end & ~kHasZones, access)) {
      access.flags |= DeviceFault::kOutside;
    } else if ((range.end & kHasZones) != 0) {
      judge_zones(access);
    } else {
      hint_for(table_of(access), access.pc, access.address) = slot;
    }
  }
  report<Log>(access);
}

__device__ __forceinline__ void check_global(Word word, uint64_t pc, uint64_t address,
                                             uint32_t bytes, uint32_t alignment, uint32_t how,
                                             const void* data) {
  Table* const table = table_of(word);
  if (table == nullptr) return;
  const auto range =
      *reinterpret_cast<const ulonglong2*>(&table->ranges[hint_for(*table, pc, address)]);
  // An end with kHasZones is negative.
  if (address >= range.x && static_cast<int64_t>(address) < static_cast<int64_t>(range.y) &&
      bytes <= range.y - address && (address & (alignment - 1)) == 0) {
    return;
  }
  Suspect suspect;
  look_at_global(
      describe(suspect, DeviceFault::kGlobal, word, pc, address, bytes, alignment, how, data));
}

__device__ __forceinline__ void look_at_shared(Access& access) {
  uint32_t end = shared_end_of(access.word);
  if (const GraphNode* node = node_of(access)) {
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(end));
    end += node->shared_end;
  } else if ((access.word & kMayBeAnothers) != 0) {
    uint32_t allocated;  // rounded up
    asm("mov.u32 %0, %%total_smem_size;" : "=r"(allocated));
    end = kSharedStart + allocated;
  }
  bool is_inside = holds(0, kSharedOfSystem, access.address, access.bytes) ||
                   holds_used_bytes(kSharedStart, end, access);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800 && __CUDA_ARCH__ < 900
  uint32_t of_groups;
  asm("mov.u32 %0, %%reserved_smem_offset_1;" : "=r"(of_groups));
  is_inside |= holds(of_groups, of_groups + 512, access.address, access.bytes);
#endif
  if (!is_inside) access.flags |= DeviceFault::kOutside;
  // An offset below 0 has wrapped.
  if (access.address > kSharedMask / 2) access.address -= uint64_t{kSharedMask} + 1;
  access.near_address = kSharedStart;
  access.near_bytes = end > kSharedStart ? end - kSharedStart : 0;
  report<Log>(access);
}

__device__ __forceinline__ void check_shared(Word word, uint64_t pc, uint32_t offset,
                                             uint32_t bytes, uint32_t how, const void* data) {
  offset &= kSharedMask;
  if (holds(kSharedStart, shared_end_of(word), offset, bytes) && (offset & (bytes - 1)) == 0)
    return;
  if (table_of(word) == nullptr) return;
  Suspect suspect;
  look_at_shared(
      describe(suspect, DeviceFault::kShared, word, pc, offset, bytes, bytes, how, data));
}

// A bulk copy may run from one mapping into the next, so its two ends are checked.
__device__ __forceinline__ void check_bulk(Word word, uint64_t pc, uint64_t global, uint32_t shared,
                                           uint32_t blocks, bool to_shared) {
  if (blocks == 0) return;
#pragma unroll 1
  for (uint32_t end = 0; end < 2; ++end) {
    const uint32_t at = end * (blocks - 1) * 16;
    check_global(word, pc, global + at, 16, 16, to_shared ? kIsRead : kIsWrite, nullptr);
    check_shared(word, pc, shared + at, 16, to_shared ? kIsWrite : kIsRead, nullptr);
  }
}

}  // namespace

#define IGT_PATCH extern "C" __device__ __noinline__ int

IGT_PATCH igt_global(Word word, uint64_t pc, uint64_t address, uint32_t bytes, uint32_t access,
                     const void* data) {
  if (is_stray(word)) return kGoOn;
  check_global(word, pc, address, bytes, bytes, access, data);
  return kGoOn;
}

IGT_PATCH igt_shared(Word word, uint64_t pc, uint64_t offset, uint32_t bytes, uint32_t access,
                     const void* data) {
  if (is_stray(word)) return kGoOn;
  check_shared(word, pc, static_cast<uint32_t>(offset), bytes, access, data);
  return kGoOn;
}

// It may read fewer bytes than it writes, and does not say how many.
IGT_PATCH igt_async_copy(Word word, uint64_t pc, uint64_t from, uint32_t to, uint32_t bytes) {
  if (from != 0) check_global(word, pc, from, 1, bytes, kIsRead, nullptr);
  check_shared(word, pc, to, bytes, kIsWrite, nullptr);
  return kGoOn;
}

// Eight threads give the rows of each matrix, and the other threads' addresses are not used.
IGT_PATCH igt_matrix(Word word, uint64_t pc, uint32_t offset, uint32_t bytes, uint32_t access,
                     uint32_t matrices, const void* /*data*/) {
  if (lane() < 8 * matrices) check_shared(word, pc, offset, bytes, access, nullptr);
  return kGoOn;
}

IGT_PATCH igt_bulk_in(Word word, uint64_t pc, uint64_t from, uint32_t to, uint32_t /*barrier*/,
                      uint32_t blocks, uint32_t /*multicast*/) {
  check_bulk(word, pc, from, to, blocks & 0xFFFF, true);
  return kGoOn;
}

IGT_PATCH igt_bulk_out(Word word, uint64_t pc, uint64_t to, uint32_t from, uint32_t blocks) {
  check_bulk(word, pc, to, from, blocks, false);
  return kGoOn;
}

IGT_PATCH igt_call(Word word, uint64_t pc, uint64_t target, uint32_t /*flags*/) {
  if (table_of(word) == nullptr) return kGoOn;
  ThreadCalls& calls = calls_of(*table_of(word));
  if (calls.owner != thread_tag(word)) calls = {thread_tag(word), 0, {}};
  uint32_t slot = 0;
  while (slot < kCallsKept && calls.calls[slot].target != static_cast<uint32_t>(target)) ++slot;
  if (slot == kCallsKept) slot = calls.next++ % kCallsKept;
  calls.calls[slot] = {static_cast<uint32_t>(pc), static_cast<uint32_t>(target)};
  return kGoOn;
}

IGT_PATCH igt_malloc(Word word, uint64_t pc, uint64_t address, uint64_t bytes) {
  const Table* const table = table_of(word);
  if (table == nullptr || address == 0) return kGoOn;
  ContextState& state = *table->links.context;
  const uint32_t bits = class_of(bytes);
  atomicOr(&state.heap_classes, 1U << bits / kClassStep);
  atomicMax(&state.heap_low_inverted, ~Word{address});
  atomicMax(&state.heap_high, Word{address + bytes});
  for (uint32_t probe = 0; probe < kProbeLimit; ++probe) {
    HeapBlock& block = state.heap[heap_slot(address >> bits, bits, probe)];
    const Word seen = atomicCAS(&block.address, 0, address);
    if (seen != 0 && seen != address) continue;
    block.bytes = bytes;
    block.pc = pc;
    block.launch = launch_of(word);
    __threadfence();
    atomicExch(&block.live, 1);
    count_at_site(*table->links.mailbox, pc, launch_of(word), 1, bytes);
    return kGoOn;
  }
  table->links.mailbox->heap_is_full = state.heap_is_full = 1;
  __threadfence();
  return kGoOn;
}

IGT_PATCH igt_free(Word word, uint64_t pc, uint64_t address) {
  const Table* const table = table_of(word);
  if (table == nullptr || address == 0) return kGoOn;
  Suspect suspect;
  Access& access = describe(suspect, DeviceFault::kHeapFree, word, pc, address, 0, 0, 0, nullptr);
  HeapBlock* const block = heap_block_for(access);
  const bool is_start = access.near_address == address;
  if (is_start && atomicExch(&block->live, 0) != 0) {
    count_at_site(*table->links.mailbox, access.near_pc, 0, -1, access.near_bytes);
  } else if (fresh(state_of(access).heap_is_full) == 0) {
    access.flags = is_start ? DeviceFault::kFreed : DeviceFault::kOutside;
    report<Log>(access);
  }
  return kGoOn;
}
// NOLINTEND(performance-no-int-to-ptr)
