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
constexpr uint32_t kEventShift = 64 - kWhoAndWhenBits;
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

IGT_APART bool is_unordered(Own<Thread> thread, Mode own, Word record) {
  Thread& me = thread.get();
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
  return !is_after(me, event) && me.lease.groups != 0;
}

IGT_ANYWHERE bool conflicts(Thread& me, Mode own, Word record) {
  const Mode other = mode_of(record);
  if (record == 0 || !(writes(own) || writes(other))) return false;
  if (is_strong(other) && is_strong(own)) {
    if (!(is_of_block(own) || is_of_block(other)) || event_of(me, record).block == me.block)
      return false;
  } else if (is_strong(other)) {
    // The last to add to a counter knows that the others have, and may clear it.
    if (me.has_observed && (writes(own) || me.watching.has_releases)) return false;
    if (latest_acquire(me) != 0) return false;
  }
  return is_unordered(me, own, record);
}

IGT_ANYWHERE void note(const Thread& me, Finding::Kind kind, Word record, Finding& worst) {
  if (kind <= worst.kind) return;
  const Event event = event_of(me, record);
  worst = {kind, mode_of(record), site_of(record), event.block, event.thread};
}

// 0 for a thread's own, and then its warp's, its block's and another block's.
IGT_ANYWHERE uint32_t distance_of(const Thread& me, Word record) {
  const Event event = event_of(me, record);
  return event.block != me.block                ? 3
         : event.thread / kLanes != warp_of(me) ? 2
         : event.thread != me.number            ? 1
                                                : 0;
}

// Of the accesses that lose their place, the one is kept that a later write is least likely to be
// ordered after.
IGT_ANYWHERE void keep_other(Thread& me, Mode own, Word& place, Word kept, Word displaced) {
  if (displaced == 0 || distance_of(me, displaced) == 0 || !is_unordered(me, own, displaced))
    return;
  const auto worth = [&](Word record) {
    return distance_of(me, record) + (writes(mode_of(record)) && !writes(own) ? 3 : 0);
  };
  IGT_ROLLED
  for (uint32_t tries = 0; tries < 3; ++tries, kept = load(place)) {
    if (kept != 0 && worth(kept) >= worth(displaced) && is_unordered(me, own, kept)) return;
    if (replace(place, kept, displaced)) return;
  }
}

IGT_ANYWHERE bool add_write(Thread& me, Unit& unit, Word record, uint32_t hash, Finding& worst) {
  const Mode mode = mode_of(record);
  const Word value = (record >> kEventShift << kEventShift) | (hash << 2) % (1U << kEventShift) |
                     (mode == Mode::kAsyncWrite ? 3 : 2);
  const Word earlier = exchange(unit.written.first, record);
  const Word earlier_value = exchange(unit.written.second, value);
  const Pair read = load(unit.read);
  if (conflicts(me, mode, earlier)) note(me, Finding::kSameValue, earlier, worst);
  if (earlier_value > kWrittenSomehow && (earlier_value ^ value) % (1U << kEventShift) != 0) {
    // The two exchanges may have met different writes.
    const Word other =
        (earlier_value ^ earlier) >> kEventShift == 0 && earlier != 0
            ? earlier
            : (earlier_value >> kEventShift << kEventShift) | Word{site_of(record)} << 4 |
                  static_cast<Word>(earlier_value % 2 != 0 ? Mode::kAsyncWrite : Mode::kWrite);
    if (conflicts(me, mode, other)) note(me, Finding::kRace, other, worst);
  }
  if (conflicts(me, mode, read.first)) note(me, Finding::kRace, read.first, worst);
  if (conflicts(me, mode, read.second)) note(me, Finding::kRace, read.second, worst);
  return true;
}

// A read, or a strong write. Returns whether the unit had been written.
IGT_ANYWHERE bool add_other(Thread& me, Unit& unit, Word record, Finding& worst) {
  const Mode mode = mode_of(record);
  const Word displaced = exchange(unit.read.first, record);
  const Pair written = load(unit.written);
  const Word kept = load(unit.read.second);
  if (writes(mode) && written.second == 0) replace(unit.written.second, Word{0}, kWrittenSomehow);
  if (conflicts(me, mode, written.first)) note(me, Finding::kRace, written.first, worst);
  if (conflicts(me, mode, displaced)) note(me, Finding::kRace, displaced, worst);
  if (conflicts(me, mode, kept)) note(me, Finding::kRace, kept, worst);
  keep_other(me, mode, unit.read.second, kept, displaced);
  return written.second != 0;
}

// With no search for races. Returns whether the unit had been written.
IGT_ANYWHERE bool add_mark(Unit& unit, Mode mode) {
  const bool was_written = !is_plain_write(mode) && load(unit.written.second) != 0;
  if (writes(mode) && !was_written) store(unit.written.second, kWrittenSomehow);
  return was_written;
}

IGT_ANYWHERE Finding record_access(Thread& me, ptx::Touch touch, Word place, uint32_t value) {
  Finding worst{};
  const bool is_shared = (place & ptx::kSharedPlace) != 0;
  const uint32_t shift = is_shared ? me.watching.shared_shift : me.watching.global_shift;
  const uint32_t owner = me.block - me.block % me.blocks_of_cluster + (place >> 32) % 256;
  const Word start = is_shared ? static_cast<uint32_t>(place) : place;
  Word record = 0;
  if (me.watching.finds_races) {
    const uint32_t time =
        touch.mode == Mode::kAsyncWrite ? smaller(me.committed, all_of(me.time_bits)) : time_of(me);
    const Word who = Word{me.block} << me.thread_bits | me.number;
    record = (who << me.time_bits | time) << kEventShift | Word{touch.site} << 4 |
             static_cast<Word>(touch.mode);
  }
  bool has_written = false, lacks_needed = false;
  Cell* cell = nullptr;
  IGT_ROLLED
  for (Word each = start >> shift; each << shift < start + touch.bytes; ++each) {
    if (cell == nullptr || each % kUnitsInCell == 0) {
      cell = cell_of(
          me.lease,
          is_shared ? number_of(Topic::kShared, owner, each / kUnitsInCell) : each / kUnitsInCell,
          true);
    }
    if (cell == nullptr) return {};
    Unit& unit = cell->units[each % kUnitsInCell];
    const bool is_written = record == 0 ? add_mark(unit, touch.mode)
                            : is_plain_write(touch.mode)
                                ? add_write(me, unit, record, mixed(value), worst)
                                : add_other(me, unit, record, worst);
    const Word first = larger(each << shift, start) - start;
    has_written |= is_written;
    lacks_needed |= !is_written && first < 32 && (touch.needed >> first & all_of(1U << shift)) != 0;
  }
  me.has_observed |= touch.observes;
  if (is_shared && touch.reads && me.watching.finds_unwritten && (lacks_needed || !has_written))
    note(me, Finding::kUnwritten, 0, worst);
  return worst;
}

}  // namespace igt::mem::order
