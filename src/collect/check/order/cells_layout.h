// All that the watched blocks of one context remember: a hash table of cells, each of which belongs
// to one launch. Launches come and go with no word from the host, so those of graphs and of
// different streams share it.
#pragma once

#include "collect/check/order/shared_words.h"

namespace igt::mem::order {

// What is known of one unit of memory. Each is a record of an access, or 0.
struct Unit {
  Pair written;  // the last plain write, and the same with a hash of its value
  Pair read;     // the last of the other accesses, and one that had no order with it
};

constexpr uint32_t kUnitsInCell = 4, kLanes = 32;

union alignas(128) Cell {
  Unit units[kUnitsInCell];
  uint32_t clocks[kLanes];
  Pair pairs[8];
};

struct RunningLaunch {
  Word serial;  // 0 where the slot is free
  Word oldest;  // serial, of those that were running when it began
  Word threads_left;
  uint32_t name;
  uint32_t clock;  // counts the acquires from other blocks
};

struct Cells {
  static constexpr uint32_t kLaunchSlots = 1024, kLaunchProbes = 8;
  static constexpr uint32_t kGroup = 8;  // of neighbours, which stay together
  static constexpr uint32_t kBytesForEach = sizeof(Cell) + sizeof(Pair);

  Pair* keys;  // twice the owner's serial, plus 1 once it is ready; and its number
  Cell* cells;
  uint32_t groups;
  uint32_t lock, running;
  Word last_serial;
  RunningLaunch launches[kLaunchSlots];
};

}  // namespace igt::mem::order
