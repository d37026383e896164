// Which earlier accesses a thread is ordered after.
//
// A thread's time has three parts: the barriers of its block that it has passed, its warp's
// releases since the last of those, and its own synchronisations with other lanes. The first alone
// settles most kernels. The second is compared with a vector clock of the block's warps, and the
// third with one of the warp's lanes. Another block's access is ordered where that block released
// it before this one's latest acquire.
//
// Each step may see more order than there is, and never less, so no race is false.
#pragma once

#include "collect/check/order/cells.h"
#include "gpu/ptx/watch_layout.h"

namespace igt::mem::order {

using ptx::Channel;
using ptx::Order;

constexpr uint32_t kWhoAndWhenBits = 64 - 4 - ptx::kWatchedSiteBits;
constexpr uint32_t kEventShift = 64 - kWhoAndWhenBits;
constexpr uint32_t kGroupsKept = 16;  // of a thread's copies

// Who made an access, and when.
struct Event {
  uint32_t block, thread;  // the block among those that are watched
  uint32_t time;
};

struct Thread {
  ptx::Context context;
  Lease lease;
  ptx::Watching watching;
  // Of a record, the bits that tell blocks, warps, lanes, epochs and steps apart.
  Word block_mask, warp_mask, lane_mask, epoch_mask, step_mask;
  Word who;  // as in its own records
  ptx::Bounds written;
  uint32_t shared_start, shared_end;
  uint32_t block, number, warps, blocks_of_cluster, first_of_cluster;
  uint8_t thread_bits, time_bits, clock_bits, step_bits;
  uint32_t epoch, step;
  uint32_t known_of_warp;  // its own warp's clock, as an acquire gave it
  uint32_t
      acquired;    // the launch's clock, at the latest acquire from other blocks that it knows of
  uint32_t reach;  // the lanes that it has met, or that those have
  uint32_t committed;  // groups of copies
  bool has_observed;   // a value that another thread may have stored
  bool has_run_out;    // of one of its counts, so that some races can no longer be seen
  uint32_t known_of_lanes[kLanes];
};
static_assert(sizeof(Thread) <= ptx::kWatcherBytes);

// What a cell is about.
enum class Topic : uint8_t {
  kGlobal,
  kShared,
  kKnownByWarp,
  kChannel,
  kStepsOfLanes,
  kReachOfLanes,
  kReleased,  // to the cluster, to the grid, and only reads to the grid
  kAcquired,  // from other blocks by each warp, the same by the block, and by each warp from itself
  kCopies
};

IGT_ANYWHERE Word number_of(Topic topic, uint32_t block, Word rest) {
  return Word{static_cast<uint8_t>(topic)} << 60 | Word{block} << 32 | rest;
}

IGT_ANYWHERE uint32_t* clocks_of(Thread& me, Topic topic, uint32_t block, uint32_t rest,
                                 bool may_make) {
  Cell* const cell = usual_cell_of(me.lease, number_of(topic, block, rest), may_make);
  return cell != nullptr ? cell->clocks : nullptr;
}

IGT_ANYWHERE uint32_t all_of(uint32_t bits) { return static_cast<uint32_t>((Word{1} << bits) - 1); }

IGT_ANYWHERE uint8_t bits_for(uint32_t count) {
  uint8_t bits = 0;
  while (Word{1} << bits < count) ++bits;
  return bits;
}

// Its context, its lease and its bounds are set apart.
IGT_ANYWHERE void begin(Thread& me, ptx::Watching watching, Event who, uint32_t blocks,
                        uint32_t threads, uint32_t blocks_of_cluster) {
  me.watching = watching;
  me.block = who.block;
  me.number = who.thread;
  me.warps = (threads + kLanes - 1) / kLanes;
  me.blocks_of_cluster = blocks_of_cluster;
  me.thread_bits = bits_for(threads);
  const uint32_t bits = smaller(kWhoAndWhenBits - me.thread_bits - bits_for(blocks), 31U);
  const bool has_steps = watching.has_warp_syncs || watching.has_lane_syncs;
  const uint32_t share = bits / (1 + (has_steps ? 1 : 0) + (watching.has_releases ? 1 : 0));
  me.time_bits = static_cast<uint8_t>(bits);
  me.step_bits = static_cast<uint8_t>(has_steps ? share : 0);
  me.clock_bits = static_cast<uint8_t>(watching.has_releases ? share : 0);
  const auto from = [](uint32_t bit) {
    return kEventShift + bit < 64 ? ~Word{0} << (kEventShift + bit) : 0;
  };
  me.block_mask = from(bits + me.thread_bits);
  me.warp_mask = from(bits + smaller<uint32_t>(me.thread_bits, 5)) ^ me.block_mask;
  me.lane_mask = from(bits) ^ me.warp_mask ^ me.block_mask;
  me.epoch_mask = from(me.step_bits + me.clock_bits) ^ from(bits);
  me.step_mask = from(0) ^ from(me.step_bits);
  me.who = (Word{who.block} << me.thread_bits | who.thread) << bits << kEventShift;
  me.first_of_cluster = who.block - who.block % blocks_of_cluster;
  me.epoch = me.step = me.known_of_warp = me.acquired = me.reach = me.committed = 0;
  me.has_observed = me.has_run_out = false;
  IGT_ROLLED
  for (uint32_t i = 0; watching.has_lane_syncs && i < kLanes; ++i) me.known_of_lanes[i] = 0;
}

IGT_ANYWHERE uint32_t warp_of(const Thread& me) { return me.number / kLanes; }
IGT_ANYWHERE uint32_t last_epoch(const Thread& me) {
  return all_of(me.time_bits - me.clock_bits - me.step_bits);
}

// A count stays at its highest value, and what has that is taken to be ordered.
IGT_ANYWHERE uint32_t next_of(Thread& me, uint32_t count, uint32_t mask) {
  const uint32_t next = (count & mask) == mask ? count : count + 1;
  me.has_run_out |= (next & mask) == mask;
  return next;
}

IGT_ANYWHERE uint32_t clock_in(const Thread& me, const uint32_t* known) {
  return larger(known != nullptr ? load(known[warp_of(me)]) : 0, me.epoch << me.clock_bits);
}

IGT_ANYWHERE uint32_t* known_by_warp(Thread& me, bool may_make) {
  return clocks_of(me, Topic::kKnownByWarp, me.block, warp_of(me), may_make);
}

IGT_ANYWHERE uint32_t time_of(Thread& me) {
  return clock_in(me, me.watching.has_releases ? known_by_warp(me, false) : nullptr)
             << me.step_bits |
         me.step;
}

// ---- Synchronising ------------------------------------------------------------------------------

IGT_ANYWHERE void learn_acquires_of_block(Thread& me) {
  if (const uint32_t* const of_block = clocks_of(me, Topic::kAcquired, me.block, 1, false))
    me.acquired = larger(me.acquired, load(*of_block));
}

IGT_ANYWHERE void release_to_lanes(Thread& me) {
  const uint32_t lane = me.number % kLanes;
  me.step = next_of(me, me.step, all_of(me.step_bits));
  if (uint32_t* const steps = clocks_of(me, Topic::kStepsOfLanes, me.block, warp_of(me), true))
    store(steps[lane], me.epoch << me.step_bits | me.step);
  if (uint32_t* const reach = clocks_of(me, Topic::kReachOfLanes, me.block, warp_of(me), true))
    store(reach[lane], me.reach);
}

IGT_ANYWHERE void acquire_from_lanes(Thread& me, uint32_t mask) {
  const uint32_t* const reach = clocks_of(me, Topic::kReachOfLanes, me.block, warp_of(me), false);
  const uint32_t* const steps = clocks_of(me, Topic::kStepsOfLanes, me.block, warp_of(me), false);
  if (reach == nullptr || steps == nullptr) return;
  uint32_t all = mask;
  for (uint32_t lane = 0; lane < kLanes; ++lane)
    all |= (mask >> lane & 1) != 0 ? load(reach[lane]) : 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    if ((all >> lane & 1) != 0) me.known_of_lanes[lane] = load(steps[lane]);
  }
  me.reach = mask == ~0U ? 0 : me.reach | all;
}

IGT_ANYWHERE void release(Thread& me, uint32_t channel) {
  uint32_t* const known = known_by_warp(me, true);
  uint32_t* const there = clocks_of(me, Topic::kChannel, me.block, channel, true);
  if (known == nullptr || there == nullptr) return;
  raise_to(known[warp_of(me)], next_of(me, clock_in(me, known), all_of(me.clock_bits)));
  IGT_ROLLED
  for (uint32_t warp = 0; warp < me.warps; ++warp) raise_to(there[warp], load(known[warp]));
  fence();
}

IGT_ANYWHERE void acquire(Thread& me, uint32_t channel) {
  const uint32_t* const there = clocks_of(me, Topic::kChannel, me.block, channel, false);
  uint32_t* const known = there != nullptr ? known_by_warp(me, true) : nullptr;
  if (known == nullptr) return;
  IGT_ROLLED
  for (uint32_t warp = 0; warp < me.warps; ++warp) raise_to(known[warp], load(there[warp]));
  me.known_of_warp = larger(me.known_of_warp, load(there[warp_of(me)]));
  uint32_t* const of_warps =
      me.watching.has_lane_syncs ? clocks_of(me, Topic::kAcquired, me.block, 2, true) : nullptr;
  if (of_warps != nullptr) raise_to(of_warps[warp_of(me)], me.known_of_warp);
  fence();
}

// For each warp of a block: its clock as of the latest release to other blocks, the launch's clock
// then, and its clock as of the one before.
struct Released {
  uint32_t clock, when, earlier, unused;
};

IGT_ANYWHERE Released* released_by(Thread& me, uint32_t kind, uint32_t block, uint32_t warp,
                                   bool may_make) {
  constexpr uint32_t kInCell = sizeof(Cell) / sizeof(Released);
  uint32_t* const all =
      clocks_of(me, Topic::kReleased, block, kind * kLanes + warp / kInCell, may_make);
  return all != nullptr ? reinterpret_cast<Released*>(all) + warp % kInCell : nullptr;
}

// It follows a release within the block.
IGT_ANYWHERE void release_to_others(Thread& me, uint32_t kind) {
  const uint32_t* const known = known_by_warp(me, false);
  if (known == nullptr) return;
  const uint32_t when = load(me.lease.launch->clock);
  IGT_ROLLED
  for (uint32_t warp = 0; warp < me.warps; ++warp) {
    const uint32_t clock = larger(load(known[warp]), me.epoch << me.clock_bits);
    Released* const own = clock != 0 ? released_by(me, kind, me.block, warp, true) : nullptr;
    const uint32_t before = own != nullptr ? load(own->clock) : clock;
    if (before >= clock) continue;
    raise_to(own->earlier, before);
    if (before != 0) fence();
    store(own->when, when);
    raise_to(own->clock, clock);
  }
  fence();
}

// The launch's clock counts acquires, so a release is before one exactly where it read less.
IGT_ANYWHERE void acquire_from_others(Thread& me) {
  constexpr uint32_t kLatest = 1U << 31;
  uint32_t& clock = me.lease.launch->clock;
  me.acquired = load(clock) < kLatest ? add_to(clock, 1U) + 1 : ~0U;
  if (uint32_t* const of_warps = clocks_of(me, Topic::kAcquired, me.block, 0, true))
    raise_to(of_warps[warp_of(me)], me.acquired);
  if (uint32_t* const of_block = clocks_of(me, Topic::kAcquired, me.block, 1, true))
    raise_to(*of_block, me.acquired);
  fence();
}

// A thread's cell has how many of its groups have arrived, and the times at which the latest did.
IGT_ANYWHERE void wait_for_copies(Thread& me, uint32_t pending) {
  if (pending == ~0U) ++me.committed;
  const uint32_t done = me.committed - (pending == ~0U ? 0 : smaller(pending, me.committed));
  uint32_t* const groups = clocks_of(me, Topic::kCopies, me.block, me.number, true);
  if (groups == nullptr || load(groups[0]) >= done) return;
  const uint32_t time = time_of(me);
  IGT_ROLLED
  for (uint32_t each = larger(load(groups[0]), done - smaller(done, kGroupsKept)); each < done;
       ++each)
    store(groups[1 + each % (kLanes - 1)], time);
  fence();
  store(groups[0], done);
}

IGT_ANYWHERE void synchronise(Thread& me, Order order, uint32_t operand) {
  if (me.lease.groups == 0) return;
  switch (order) {
    case Order::kBarrier:
      me.epoch = next_of(me, me.epoch, last_epoch(me));
      me.step = me.reach = 0;
      if (me.watching.has_releases) learn_acquires_of_block(me);
      return;
    case Order::kWarpSync: me.step = next_of(me, me.step, all_of(me.step_bits)); return;
    case Order::kReleaseToLanes: return release_to_lanes(me);
    case Order::kAcquireFromLanes: return acquire_from_lanes(me, operand);
    case Order::kRelease: return release(me, operand);
    case Order::kAcquire:
      IGT_ROLLED
      for (uint32_t i = 0; i < 2; ++i) acquire(me, i == 0 ? operand : Channel::kAny);
      return learn_acquires_of_block(me);
    case Order::kReleaseToCluster:
    case Order::kReleaseToGrid:
    case Order::kReleaseReadsToGrid:
      return release_to_others(
          me, static_cast<uint32_t>(order) - static_cast<uint32_t>(Order::kReleaseToCluster));
    case Order::kAcquireFromGrid: return acquire_from_others(me);
    case Order::kCommitCopies: ++me.committed; return;
    case Order::kWaitForCopies: return wait_for_copies(me, operand);
  }
}

// ---- Asking -------------------------------------------------------------------------------------

IGT_ANYWHERE uint32_t latest_acquire(Thread& me) {
  const uint32_t* const of_warps =
      me.watching.has_releases ? clocks_of(me, Topic::kAcquired, me.block, 0, false) : nullptr;
  return larger(me.acquired, of_warps != nullptr ? load(of_warps[warp_of(me)]) : 0);
}

IGT_ANYWHERE bool is_after_other_block(Thread& me, const Event& event, bool is_read) {
  const uint32_t acquired = latest_acquire(me), clock = event.time >> me.step_bits;
  if (acquired == 0) return false;
  if (clock >> me.clock_bits == last_epoch(me) ||
      (clock & all_of(me.clock_bits)) == all_of(me.clock_bits))
    return true;
  const bool is_near = event.block / me.blocks_of_cluster == me.block / me.blocks_of_cluster;
  IGT_ROLLED
  for (uint32_t kind = is_near ? 0 : 1; kind < (is_read ? 3U : 2U); ++kind) {
    const Released* const theirs = released_by(me, kind, event.block, event.thread / kLanes, false);
    if (theirs == nullptr || load(theirs->clock) <= clock) continue;
    if (load(theirs->when) < acquired) return true;
    fence();
    if (load(theirs->earlier) > clock) return true;
  }
  return false;
}

// Another lane may have acquired that, and then met this one.
IGT_ANYWHERE bool has_lane_acquired(Thread& me, uint32_t clock) {
  const uint32_t* const of_warps = me.watching.has_lane_syncs && me.step != 0
                                       ? clocks_of(me, Topic::kAcquired, me.block, 2, false)
                                       : nullptr;
  return of_warps != nullptr && clock < load(of_warps[warp_of(me)]);
}

IGT_ANYWHERE bool is_after(Thread& me, const Event& event, bool is_read) {
  if (event.block != me.block) return is_after_other_block(me, event, is_read);
  const uint32_t clock = event.time >> me.step_bits, step = event.time & all_of(me.step_bits);
  if (event.thread == me.number || clock >> me.clock_bits != me.epoch || me.epoch == last_epoch(me))
    return true;
  const bool is_own_warp = event.thread / kLanes == warp_of(me);
  if (is_own_warp && me.step_bits != 0) {
    const bool has_met = me.watching.has_lane_syncs ? (me.epoch << me.step_bits | step) <
                                                          me.known_of_lanes[event.thread % kLanes]
                                                    : step != me.step;
    if (has_met || step == all_of(me.step_bits)) return true;
  }
  if (!me.watching.has_releases) return false;
  if ((clock & all_of(me.clock_bits)) == all_of(me.clock_bits)) return true;
  if (is_own_warp) return clock < me.known_of_warp || has_lane_acquired(me, clock);
  const uint32_t* const known = known_by_warp(me, false);
  return known != nullptr && clock < load(known[event.thread / kLanes]);
}

// A copy's event has its group for a time. Once it has arrived, it becomes the wait for that.
IGT_ANYWHERE bool has_arrived(Thread& me, Event& copy) {
  if (copy.time == all_of(me.time_bits)) return copy = {me.block, me.number, 0}, true;
  const uint32_t* const groups = clocks_of(me, Topic::kCopies, copy.block, copy.thread, false);
  const uint32_t done = groups != nullptr ? load(groups[0]) : 0;
  if (done <= copy.time) return false;
  copy = done - copy.time >= kGroupsKept
             ? Event{me.block, me.number, 0}
             : Event{copy.block, copy.thread, load(groups[1 + copy.time % (kLanes - 1)])};
  return true;
}

}  // namespace igt::mem::order
