// The functions that the threads of a watched block call: see gpu/ptx/watch_layout.h.
#include "collect/check/cuda/inline/suspect.h"
#include "collect/check/order/conflicts.h"

using namespace igt::mem;
using namespace igt::mem::order;
using igt::ptx::CheckArguments;
using igt::ptx::Touch;

// NOLINTBEGIN(performance-no-int-to-ptr)
namespace {

IGT_INLINE Thread& thread_at(uint32_t place) {
  return *static_cast<Thread*>(__cvta_local_to_generic(place));
}

IGT_INLINE const CheckArguments& arguments_of(const Thread& me) {
  return *reinterpret_cast<const CheckArguments*>(me.context.arguments);
}

IGT_INLINE Cells& table_of(const Thread& me) {
  return *reinterpret_cast<Cells*>(arguments_of(me).cells);
}

// The rest of shared memory is the system's, and the kernel writes no other global memory.
IGT_INLINE bool is_of_interest(const Thread& me, uint64_t place) {
  const auto address = static_cast<int64_t>(place);
  const auto offset = static_cast<uint32_t>(place);
  return (place & igt::ptx::kSharedPlace) != 0
             ? offset >= me.shared_start && offset < me.shared_end
             : address >= me.written.low && address < me.written.high;
}

// The same stores come with each launch, and are no error.
IGT_INLINE bool was_noted(const Thread& me, uint32_t site) {
  const uint32_t key = mixed(Word{arguments_of(me).kernel} << 32 | site) | 1;
  uint32_t& slot = global_at<InlineLog>(arguments_of(me).log)->noted[key / 2 % kSiteSlots];
  return load(slot) == key || exchange(slot, key) == key;
}

// Its number in the grid. With clusters, that counts those and then their blocks.
IGT_INLINE uint32_t block_at(const Thread& me, uint32_t watched) {
  const uint32_t first = arguments_of(me).first_blocks * me.blocks_of_cluster;
  const uint32_t both = first + arguments_of(me).last_blocks * me.blocks_of_cluster;
  const uint32_t all = gridDim.x * gridDim.y * gridDim.z;
  return watched < first || all <= both ? watched : watched + all - both;
}

__device__ __noinline__ void tell(Own<Thread> thread, Touch touch, uint64_t place, uint32_t array,
                                  Worst worst) {
  const Thread& me = thread.get();
  const Finding finding = finding_of(me, worst);
  if (finding.kind == Finding::kSameValue && was_noted(me, touch.site)) return;
  const bool is_shared = (place & igt::ptx::kSharedPlace) != 0;
  volatile TwoSided suspect;
  suspect.arguments = me.context.arguments;
  suspect.callers = me.context.callers;
  suspect.address = static_cast<int64_t>(is_shared ? static_cast<uint32_t>(place) : place);
  suspect.bytes = touch.bytes;
  const uint32_t pair =
      (finding.site * 4 + finding.kind) % ((1 << (igt::ptx::kSiteBits - kOwnSiteBits)) - 1) + 1;
  describe_finding(suspect, is_shared ? DeviceFault::kShared : DeviceFault::kGlobal,
                   finding.kind == Finding::kRace        ? DeviceFault::kRace
                   : finding.kind == Finding::kSameValue ? DeviceFault::kSameValue
                                                         : DeviceFault::kUnwritten,
                   pair << kOwnSiteBits | touch.site);
  if (is_shared) {
    const uint32_t start = array != ~0U ? array & 0xFFFFFF : me.shared_start;
    suspect.near_address = start;
    suspect.near_bytes = me.shared_end - start;
  }
  suspect.near_pc = pc_of(suspect, finding.site);
  suspect.other.own_way = static_cast<uint8_t>(touch.mode);
  suspect.other.way = static_cast<uint8_t>(finding.mode);
  set_index(suspect.other.block, block_at(me, finding.block), gridDim);
  set_index(suspect.other.thread, finding.thread, blockDim);
  report<TwoSidedLog>(suspect);
}

}  // namespace

extern "C" __device__ __noinline__ void igt_enter(uint32_t place, uint64_t watching, uint32_t block,
                                                  uint32_t blocks, uint32_t blocks_of_cluster) {
  Thread& me = thread_at(place);
  begin(me, unpacked<igt::ptx::Watching>(watching), {block, own_thread(), 0}, blocks,
        threads_of_block(), blocks_of_cluster);
  uint32_t dynamic_bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(dynamic_bytes));
  me.shared_start = arguments_of(me).shared_start;
  me.shared_end = arguments_of(me).shared_end + dynamic_bytes;
  me.written = arguments_of(me).written;
  const uint32_t lanes = __activemask();
  RunningLaunch* launch = nullptr;
  if (is_first_of(lanes))
    launch = join_launch(table_of(me), arguments_of(me).name, Word{blocks} * threads_of_block());
  const Word found =
      __shfl_sync(lanes, reinterpret_cast<Word>(launch), __ffs(static_cast<int>(lanes)) - 1);
  me.lease = lease_of(table_of(me), reinterpret_cast<RunningLaunch*>(found));
}

extern "C" __device__ __noinline__ void igt_access(uint32_t place, uint64_t touch, uint64_t where,
                                                   uint32_t value, uint32_t array) {
  Thread& me = thread_at(place);
  if (!is_of_interest(me, where)) {
    me.has_observed |= unpacked<Touch>(touch).observes;
    return;
  }
  const Worst worst = record_access(me, unpacked<Touch>(touch), where, value);
  if (worst.kind != Finding::kNone) tell(me, unpacked<Touch>(touch), where, array, worst);
}

extern "C" __device__ __noinline__ void igt_mark(uint32_t place, uint64_t touch, uint64_t where,
                                                 uint32_t /*value*/, uint32_t array) {
  Thread& me = thread_at(place);
  if (is_of_interest(me, where) && !mark_access(me, unpacked<Touch>(touch), where))
    tell(me, unpacked<Touch>(touch), where, array, {Finding::kUnwritten, 0});
}

extern "C" __device__ __noinline__ void igt_order(uint32_t place, uint32_t order,
                                                  uint32_t operand) {
  synchronise(thread_at(place), static_cast<Order>(order), operand);
}

extern "C" __device__ __noinline__ void igt_leave(uint32_t place) {
  Thread& me = thread_at(place);
  // Lanes that meet do not wait for one that has ended.
  if (me.watching.has_lane_syncs && me.watching.finds_races)
    synchronise(me, Order::kReleaseToLanes, 0);
  Mailbox& mailbox = *global_at<Mailbox>(global_at<InlineLog>(arguments_of(me).log)->mailbox);
  if (me.lease.groups == 0) mailbox.has_no_cells = 1;
  if (me.has_run_out) mailbox.has_run_out = 1;
  if (me.lease.launch != nullptr) leave_launch(table_of(me), *me.lease.launch);
}
// NOLINTEND(performance-no-int-to-ptr)
