// The functions that a kernel with inline checks calls: see gpu/ptx/check_layout.h. Their PTX joins
// each such kernel's, and their registers count toward its own, so they keep little in registers.
#include "collect/check/cuda/inline/suspect.h"

using namespace igt::mem;
using igt::ptx::Bounds;
using igt::ptx::FoundBounds;
using igt::ptx::Test;

extern "C" __device__ uint32_t igt_is_shared(uint64_t address);

// NOLINTBEGIN(performance-no-int-to-ptr)
namespace {

constexpr int64_t kHighestAddress = int64_t{1} << 57;
constexpr int64_t kReachOfStack = 512 << 10;
constexpr int64_t kLeastRedZone = 512;
constexpr int64_t kOffsetInBlock = 0xFFFFFF;
constexpr uint32_t kStuckCount = 1 << 20, kStuckSeconds = 12;

IGT_INLINE Test test_of(const Access& access) { return unpacked<Test>(access.test); }

IGT_INLINE const InlineTables* tables_of(const Access& access) {
  return global_at<InlineTables>(arguments_of(access).tables);
}

// The range that has the address, or ends at it.
IGT_INLINE Bounds range_at(const InlineTables::Copy& table, int64_t address) {
  const Range* const ranges = global_at<Range>(table.ranges);
  const Range range = ranges[slot_for(global_at<DirectoryEntry>(table.directory), ranges, address)];
  const Bounds bounds{static_cast<int64_t>(range.begin),
                      static_cast<int64_t>(range.end & ~kHasZones)};
  return bounds.low <= address && address <= bounds.high ? bounds : Bounds{};
}

IGT_INLINE void take_shared_window(Access& access, int64_t start) {
  uint32_t dynamic_bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(dynamic_bytes));
  access.low = start;
  access.high = start + arguments_of(access).shared_end + dynamic_bytes;
}

IGT_INLINE bool is_inside(const Access& access) {
  return access.address >= access.low && access.address <= access.high - access.bytes;
}

// A wild address in global memory may lie in the window by chance.
IGT_INLINE bool is_in_shared(const Access& access) {
  return test_of(access).is_generic && igt_is_shared(access.address) != 0;
}

// False where the address is in the block's or the thread's own memory.
IGT_INLINE bool find_bounds(Access& access) {
  if (is_in_shared(access))
    return take_shared_window(access, access.address & ~kOffsetInBlock), false;
  const auto* const pointer = reinterpret_cast<const void*>(access.address);
  const bool is_own =
      test_of(access).is_generic && (__isLocal(pointer) != 0 || __isGridConstant(pointer) != 0);
  access.low = is_own ? access.address - kReachOfStack : 0;
  access.high = is_own ? access.address + kReachOfStack : 0;
  if (is_own || arguments_of(access).tables == 0) return false;
  // Ranges with nothing between them, such as the mappings of one reservation, count as one.
#pragma unroll 1
  for (access.next = access.root;;) {
    const Bounds found = range_at(tables_of(access)->valid, access.next);
    if (found.high == 0) {
      if (access.high != 0 || access.next == access.address) return true;
      access.next = access.address;
      continue;
    }
    if (access.high == 0) access.low = access.high = found.low;
    if (found.low == access.high) {
      access.high = found.high;
    } else if (found.high == access.low) {
      access.low = found.low;
    } else {
      return true;
    }
    if (is_inside(access) || found.low == found.high) return true;
    access.next = access.address < access.low ? access.low - 1 : access.high;
  }
}

// Whether its bounds must be looked up.
IGT_INLINE bool take_given_bounds(Access& access) {
  const Test::Kind kind = test_of(access).kind;
  access.kind = kind == Test::kLocal                                   ? DeviceFault::kLocal
                : kind == Test::kShared || kind == Test::kSharedWindow ? DeviceFault::kShared
                                                                       : DeviceFault::kGlobal;
  if (kind == Test::kDynamic) return true;
  if (kind == Test::kSharedWindow) {
    take_shared_window(access, 0);
  } else if (kind == Test::kArgument) {
    const auto* const all = reinterpret_cast<const Bounds*>(&arguments_of(access) + 1);
    access.root = access.low = all[test_of(access).origin].low;
    access.high = all[test_of(access).origin].high;
    return access.high == 0 || (arguments_of(access).graph != 0 && graph_of(access)->is_stale != 0);
  } else {
    access.low = access.root;
    access.high = access.root + access.root_bytes;
  }
  return false;
}

// A program may pass `array - first_index`, which can point into any allocation by chance. So only
// a pointer to an allocation's start is held to that one where an access lands in another.
IGT_INLINE bool may_be_offset_into_other(const Access& access) {
  const Test test = test_of(access);
  const bool is_interior =
      test.kind == Test::kArgument
          ? (arguments_of(access).is_interior[test.origin / 32] >> test.origin % 32 & 1) != 0
          : test.kind == Test::kDynamic && access.root != access.low;
  if (!is_interior || access.high == 0 || arguments_of(access).tables == 0 ||
      (access.address > access.low - kLeastRedZone && access.address < access.high + kLeastRedZone))
    return false;
  return range_at(tables_of(access)->valid, access.address).high >= access.address + access.bytes;
}

IGT_INLINE bool should_skip(const Access& access) {
  if (test_of(access).has_happened) return false;
  if ((access.flags & DeviceFault::kMisaligned) != 0) return true;
  // What only ends outside is still in the same page, and its other bytes are of use.
  if (access.address >= access.low && access.address < access.high)
    return access.bytes > access.alignment ||
           (test_of(access).writes && !test_of(access).is_atomic);
  // Memory that igt has no record of may be the program's all the same.
  return access.high != 0 || access.address >= kHighestAddress ||
         access.address < static_cast<int64_t>(Log::of(access).lowest_address) ||
         (arguments_of(access).tables != 0 &&
          range_at(tables_of(access)->owned, access.address).high > access.address);
}

IGT_INLINE void describe(Access& access) {
  if (test_of(access).writes) access.flags |= DeviceFault::kWrites;
  if (should_skip(access)) access.flags |= DeviceFault::kSkipped;
  if (access.high != 0 || access.kind != DeviceFault::kGlobal)
    access.flags |= DeviceFault::kHasBounds;
  if (test_of(access).kind == Test::kSharedWindow ||
      (access.kind == DeviceFault::kGlobal && is_in_shared(access) &&
       igt_is_shared(access.low) != 0)) {
    access.kind = DeviceFault::kShared;
    access.low += arguments_of(access).shared_start;
  }
  access.near_address = access.high != 0 ? access.low : access.root;
  access.near_bytes = access.high > access.low ? access.high - access.low : 0;
  set_site(access, test_of(access).site);
}

}  // namespace

extern "C" __device__ __noinline__ void igt_find_bounds(uint32_t place) {
  Access& access = access_at(place);
  access.bytes = 1;
  if (!find_bounds(access) || access.root < access.low || access.root > access.high) return;
#pragma unroll 1
  for (uint32_t level = 0; level < FoundBounds::kLevels; ++level) {
    const auto part = static_cast<uint32_t>(
        access.root >> (FoundBounds::kFinestShift + level * FoundBounds::kShiftOfLevel));
    Bounds* const slot = &global_at<FoundBounds>(arguments_of(access).found)
                              ->slots[level][part % FoundBounds::kSlots];
    *reinterpret_cast<longlong2*>(slot) = {access.low, access.high};  // in one store
  }
}

extern "C" __device__ __noinline__ uint32_t igt_judge(uint32_t place) {
  Access& access = access_at(place);
  if (take_given_bounds(access)) find_bounds(access);
  access.alignment = test_of(access).alignment;
  const bool is_aligned = (access.address & (access.alignment - 1)) == 0;
  if (is_aligned && (is_inside(access) || may_be_offset_into_other(access))) return 0;
  access.flags = is_aligned ? DeviceFault::kOutside : DeviceFault::kMisaligned;
  describe(access);
  const Site* const site = report<Log>(access);
  if ((access.flags & DeviceFault::kSkipped) == 0) return 0;
  // A loop may wait for what a skipped access will never give.
  if (site != nullptr && fresh(site->count) > kStuckCount &&
      seconds_now() - fresh(site->first_second) >= kStuckSeconds) {
    Log::mailbox(access).was_stuck = 1;
    __threadfence_system();
    __trap();
  }
  return 1;
}

extern "C" __device__ __noinline__ void igt_unwritten(uint32_t place) {
  Access& access = access_at(place);
  describe_finding(access, DeviceFault::kGlobal, DeviceFault::kUnwritten, access.test);
  report<Log>(access);
}
// NOLINTEND(performance-no-int-to-ptr)
