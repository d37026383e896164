// Records an access, and holds it against those before it.
//
// An access is exchanged into its unit before the unit is read. So of two that come at the same
// moment, at least one sees the other.
#pragma once

#include "collect/check/order/happens_before.h"

namespace igt::mem::order {

using ptx::Mode;

struct Finding {
  enum Kind : uint8_t { kNone, kSameValue, kUnwritten, kRace };  // the worst comes last

  Kind kind;
  Mode mode;  // the rest is of the other access
  uint32_t site, block, thread;
};

// A record has its mode in the lowest bits, then its site, and its event above that. That of a
// value has a hash in place of the site.
IGT_ANYWHERE Mode mode_of(Word record) { return static_cast<Mode>(record % 16); }
IGT_ANYWHERE uint32_t site_of(Word record) { return record / 16 % (1U << ptx::kWatchedSiteBits); }
constexpr Word kWrittenSomehow = 1;  // for a value

IGT_ANYWHERE Event event_of(const Thread& me, Word record) {
  const Word who = record >> kEventShift >> me.time_bits;
  return {static_cast<uint32_t>(who >> me.thread_bits),
          static_cast<uint32_t>(who) & all_of(me.thread_bits),
          static_cast<uint32_t>(record >> kEventShift) & all_of(me.time_bits)};
}

IGT_ANYWHERE bool writes(Mode mode) { return mode >= Mode::kStrongWrite; }
IGT_ANYWHERE bool is_plain_write(Mode mode) { return mode >= Mode::kWrite; }
IGT_ANYWHERE bool is_strong(Mode mode) {
  return mode >= Mode::kStrongRead && mode <= Mode::kBlockWrite;
}
IGT_ANYWHERE bool is_of_warp(Mode mode) {
  return mode == Mode::kWarpRead || mode == Mode::kWarpWrite;
}
IGT_ANYWHERE bool is_of_block(Mode mode) {
  return mode == Mode::kBlockRead || mode == Mode::kBlockWrite;
}

IGT_ANYWHERE bool is_unordered(Thread& me, Mode own, Word record) {
  const Mode other = mode_of(record);
  Event event = event_of(me, record);
  if ((own == Mode::kReplicaRead || other == Mode::kReplicaRead) && event.block == me.block)
    return false;
  if (other == Mode::kAsyncWrite) {
    const bool follows_own = own == other && event.block == me.block && event.thread == me.number;
    if (follows_own) return false;
    if (!has_arrived(me, event)) return me.lease.groups != 0;
  }
  if ((is_of_warp(own) || is_of_warp(other)) && event.block == me.block &&
      event.thread / kLanes == warp_of(me))
    return false;
  return !is_after(me, event, !writes(other)) && me.lease.groups != 0;
}

IGT_APART bool races_with(Own<Thread> thread, Mode own, Word record) {
  Thread& me = thread.get();
  const Mode other = mode_of(record);
  if (is_strong(other) && !is_strong(own)) {
    // The last to add to a counter knows that the others have, and may clear it.
    if (me.has_observed && (writes(own) || me.watching.has_releases)) return false;
    if (latest_acquire(me) != 0) return false;
  }
  return is_unordered(me, own, record);
}

// One access, with what settles most questions about it in a few instructions.
struct Present {
  Mode mode;
  Word now;  // the event, as a record has it
  Word block_mask, warp_mask, lane_mask, epoch_mask;
};

// It is the thread's own, or from before its block's last barrier.
IGT_ANYWHERE bool is_plainly_past(const Present& own, Word record) {
  const Word apart = own.now ^ record;
  return record == 0 ||
         ((apart & own.block_mask) == 0 && mode_of(record) != Mode::kAsyncWrite &&
          ((apart & own.epoch_mask) != 0 || (apart & (own.warp_mask | own.lane_mask)) == 0));
}

IGT_ANYWHERE bool conflicts(Thread& me, const Present& own, Word record) {
  const Mode other = mode_of(record);
  if (!(writes(own.mode) || writes(other)) || is_plainly_past(own, record)) return false;
  const bool is_beyond_scope =
      (is_of_block(own.mode) || is_of_block(other)) && ((own.now ^ record) & own.block_mask) != 0;
  return (!is_strong(own.mode) || !is_strong(other) || is_beyond_scope) &&
         races_with(me, own.mode, record);
}

// The worst that an access has met.
struct Worst {
  Finding::Kind kind;
  Word record;
};

IGT_ANYWHERE void note(Finding::Kind kind, Word record, Worst& worst) {
  if (kind > worst.kind) worst = {kind, record};
}

// How unlikely a later write is to be ordered after it: 0 where it is past, and then by whether it
// is of this warp, this block or another.
IGT_ANYWHERE uint32_t worth_of(Thread& me, const Present& own, Word record) {
  if (is_plainly_past(own, record)) return 0;
  const Word apart = own.now ^ record;
  const uint32_t distance = (apart & own.block_mask) != 0  ? 3
                            : (apart & own.warp_mask) != 0 ? 2
                                                           : 1;
  if (distance == 1 && (apart & me.step_mask) != 0 && !me.watching.has_lane_syncs) return 0;
  return distance + (writes(mode_of(record)) && !writes(own.mode) ? 3 : 0);
}

// Of the accesses that lose their place, one is kept. A warp's lanes come at once, so the best must
// be stored last.
IGT_ANYWHERE void keep_other(Thread& me, const Present& own, Word& place, Word kept,
                             Word displaced) {
  const uint32_t worth = worth_of(me, own, displaced);
  if (worth == 0) return;
  if (worth_of(me, own, kept) >= worth &&
      (!(me.watching.has_releases || me.watching.has_lane_syncs) || is_strong(own.mode) ||
       races_with(me, own.mode, kept)))
    return;
  if (worth == 1) replace(place, kept, displaced);
  if (worth > 1) store(place, displaced);
}

IGT_ANYWHERE void add_write(Thread& me, const Present& own, Unit& unit, Word record, uint32_t hash,
                            Worst& worst) {
  const Word value = (record >> kEventShift << kEventShift) | (hash << 2) % (1U << kEventShift) |
                     (own.mode == Mode::kAsyncWrite ? 3 : 2);
  const Word earlier = exchange(unit.written.first, record);
  const Word earlier_value = exchange(unit.written.second, value);
  const Pair read = load(unit.read);
  // The two exchanges may have met different writes.
  Word differing = 0;
  if (earlier_value > kWrittenSomehow && (earlier_value ^ value) % (1U << kEventShift) != 0) {
    differing =
        (earlier_value ^ earlier) >> kEventShift == 0 && earlier != 0
            ? earlier
            : (earlier_value >> kEventShift << kEventShift) | Word{site_of(record)} << 4 |
                  static_cast<Word>(earlier_value % 2 != 0 ? Mode::kAsyncWrite : Mode::kWrite);
  }
  if (conflicts(me, own, differing)) note(Finding::kRace, differing, worst);
  if (differing != earlier && conflicts(me, own, earlier))
    note(Finding::kSameValue, earlier, worst);
  if (conflicts(me, own, read.first)) note(Finding::kRace, read.first, worst);
  if (conflicts(me, own, read.second)) note(Finding::kRace, read.second, worst);
}

// A read, or a strong write. Returns whether the unit had been written.
IGT_ANYWHERE bool add_other(Thread& me, const Present& own, Unit& unit, Word record, Worst& worst) {
  const Word displaced = exchange(unit.read.first, record);
  const Pair written = load(unit.written);
  const Word kept = load(unit.read.second);
  if (writes(own.mode) && written.second == 0)
    replace(unit.written.second, Word{0}, kWrittenSomehow);
  if (conflicts(me, own, written.first)) note(Finding::kRace, written.first, worst);
  if (conflicts(me, own, displaced)) note(Finding::kRace, displaced, worst);
  if (conflicts(me, own, kept)) note(Finding::kRace, kept, worst);
  keep_other(me, own, unit.read.second, kept, displaced);
  return written.second != 0;
}

// With no search for races. Returns whether the unit had been written.
IGT_ANYWHERE bool add_mark(Unit& unit, Mode mode) {
  const bool was_written = !is_plain_write(mode) &&
                           (load_near(unit.written.second) != 0 || load(unit.written.second) != 0);
  if (writes(mode) && !was_written) store_near(unit.written.second, kWrittenSomehow);
  return was_written;
}

// `add(unit)` returns whether that had been written. This returns whether enough had.
template <class Add>
IGT_ANYWHERE bool for_each_unit(Thread& me, ptx::Touch touch, Word place, Add add) {
  const bool is_shared = (place & ptx::kSharedPlace) != 0;
  const uint32_t shift = is_shared ? me.watching.shared_shift : me.watching.global_shift;
  const Word first =
      is_shared ? number_of(Topic::kShared, me.first_of_cluster + (place >> 32) % 256, 0) : 0;
  const Word start = (is_shared ? static_cast<uint32_t>(place) : place) >> shift;
  bool has_written = false, lacks_needed = false;
  Cell* cell = nullptr;
  IGT_ROLLED
  for (uint32_t i = 0; i << shift < touch.bytes; ++i) {
    if (i == 0 || (start + i) % kUnitsInCell == 0)
      cell = usual_cell_of(me.lease, first | (start + i) / kUnitsInCell);
    if (cell == nullptr) return true;
    const bool is_written = add(cell->units[(start + i) % kUnitsInCell]);
    has_written |= is_written;
    lacks_needed |=
        !is_written && i << shift < 32 && (touch.needed >> (i << shift) & all_of(1U << shift)) != 0;
  }
  return !is_shared || !touch.reads || !me.watching.finds_unwritten ||
         (has_written && !lacks_needed);
}

// Where races are not sought. False for a read of unwritten memory.
IGT_ANYWHERE bool mark_access(Thread& me, ptx::Touch touch, Word place) {
  return for_each_unit(me, touch, place, [&](Unit& unit) { return add_mark(unit, touch.mode); });
}

IGT_ANYWHERE Worst record_access(Thread& me, ptx::Touch touch, Word place, uint32_t value) {
  const Present own{touch.mode,    me.who | Word{time_of(me)} << kEventShift,
                    me.block_mask, me.warp_mask,
                    me.lane_mask,  me.epoch_mask};
  const Word event = touch.mode == Mode::kAsyncWrite
                         ? me.who | Word{smaller(me.committed, all_of(me.time_bits))} << kEventShift
                         : own.now;
  const Word record = event | Word{touch.site} << 4 | static_cast<Word>(touch.mode);
  Worst worst{Finding::kNone, 0};
  const bool is_written = for_each_unit(me, touch, place, [&](Unit& unit) {
    if (!is_plain_write(touch.mode)) return add_other(me, own, unit, record, worst);
    add_write(me, own, unit, record, mixed(value), worst);
    return true;
  });
  me.has_observed |= touch.observes;
  if (!is_written) note(Finding::kUnwritten, 0, worst);
  return worst;
}

IGT_ANYWHERE Finding finding_of(const Thread& me, const Worst& worst) {
  const Event event = event_of(me, worst.record);
  return {worst.kind, mode_of(worst.record), site_of(worst.record), event.block, event.thread};
}

}  // namespace igt::mem::order
