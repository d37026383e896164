#pragma once

#include "base/numbers.h"
#include "format/mem_messages.h"

namespace igt::mem {

// Time is counted in launches, from 1. What is born or dies at tick T does so before launch T.
using Tick = uint64_t;

// The same for launches that are captured into graphs, which run with the blocks of that moment.
using Moment = uint32_t;

struct Allocation {
  uint64_t address = 0, bytes = 0;  // as the program sees it
  uint64_t before = 0, after = 0;   // igt's padding
  Memory memory = Memory::kNone;
  uint32_t stack = 0, freed_by = 0;
  uint32_t holder = 0;  // the name of its device or allocator
  uint64_t id = 0;      // in the trace, or 0
  Tick born = 0, died = 0;
  bool is_pool = false;  // only the blocks in it may be used

  // For CUDA.
  void* context = nullptr;
  uint64_t context_id = 0;  // a context that is reset keeps its handle, and gets a new id
  void* stream = nullptr;   // that it was allocated on, where frees are ordered by stream
  uint64_t guard_page = 0;  // the address reserved after it
  // Memory that a stream hands on from one owner to the next may be marked only on that stream.
  enum Zones : uint8_t { kUnmarked, kMarkOnStream, kMarked, kMarkedAsFreed } zones = kUnmarked;
  uint32_t marked_in = 0;  // on its stream: 1 more than the graphs launched by then
  // Of a pool and its blocks: a capture allocated in it, and its graph uses blocks that are freed.
  bool in_graph = false;
  Moment born_in_capture = 0;
  bool is_graphs_own = false;  // a block that a graph's node allocates
  uint64_t capture = 0;        // the id of the one that made that node

  // For the check of unwritten memory. Its shadow is set when something first may use it.
  enum Shadow : uint8_t { kUnset, kPartlyWritten, kWritten } shadow = kUnset;
  bool is_judged = false;                          // what kernels find unwritten in it is true
  bool is_exported = false;                        // another process or a device may write it
  uint64_t shadow_context = 0, shadow_stream = 0;  // ids; the second until it is known to be set

  uint64_t end() const { return address + bytes; }
  uint64_t base() const { return address - before; }
  uint64_t limit() const { return end() + after; }
  bool holds(uint64_t from, uint64_t count) const {
    return from >= address && count <= bytes && from - address <= bytes - count;
  }
  bool is_live_at(Tick tick) const { return born <= tick && (died == 0 || died > tick); }

  // 0 where the address is inside, and 1 right before or after it.
  uint64_t distance_to(uint64_t other) const {
    return other < address ? address - other : other < end() ? 0 : other - end() + 1;
  }

  AllocationFacts facts_at(Tick tick) const {
    const bool freed = died != 0 && died <= tick;
    return {address, bytes, stack, freed ? freed_by : 0, is_graphs_own ? Memory::kPooled : memory,
            freed};
  }
};

constexpr Tick kNow = UINT64_MAX - 1;

// What has no real address has this one, from which offsets are counted.
constexpr uint64_t kNoAddress = uint64_t{1} << 60;

// Adding igt's padding to a size below this cannot overflow.
constexpr uint64_t kSaneBytes = uint64_t{1} << 48;

}  // namespace igt::mem
