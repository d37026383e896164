// Finds and claims the cells of cells_layout.h.
#pragma once

#include "collect/check/order/cells_layout.h"

namespace igt::mem::order {

// A launch's share of the table.
struct Lease {
  Pair* keys;
  Cell* cells;
  RunningLaunch* launch;
  Word serial, oldest;
  uint32_t groups;
};

IGT_ANYWHERE RunningLaunch* running_launch(Cells& table, uint32_t name) {
  IGT_ROLLED
  for (uint32_t i = 0; i < Cells::kLaunchProbes; ++i) {
    RunningLaunch& each = table.launches[(name + i) % Cells::kLaunchSlots];
    if (load(each.serial) != 0 && load(each.name) == name && load(each.serial) != 0) return &each;
  }
  return nullptr;
}

// Under the lock. Null where too many are running.
IGT_ANYWHERE RunningLaunch* add_launch(Cells& table, uint32_t name, Word threads) {
  const Word serial = add_to(table.last_serial, Word{1}) + 1;
  Word oldest = serial;
  if (load(table.running) != 0) {
    for (const RunningLaunch& each : table.launches)
      oldest = smaller(oldest - 1, load(each.serial) - 1) + 1;
  }
  IGT_ROLLED
  for (uint32_t i = 0; i < Cells::kLaunchProbes; ++i) {
    RunningLaunch& own = table.launches[(name + i) % Cells::kLaunchSlots];
    if (load(own.serial) != 0) continue;
    store(own.oldest, oldest);
    store(own.threads_left, threads);
    store(own.name, name);
    store(own.clock, 1U);
    add_to(table.running, 1U);
    fence();
    store(own.serial, serial);
    return &own;
  }
  return nullptr;
}

// The first of its `threads` to come begins it.
IGT_ANYWHERE RunningLaunch* join_launch(Cells& table, uint32_t name, Word threads) {
  for (;;) {
    RunningLaunch* found = running_launch(table, name);
    if (found != nullptr) return fence(), found;
    if (load(table.lock) == 0 && replace(table.lock, 0U, 1U)) {
      fence();
      found = running_launch(table, name);
      if (found == nullptr) found = add_launch(table, name, threads);
      fence();
      store(table.lock, 0U);
      return found;
    }
    pause();
  }
}

IGT_ANYWHERE Lease lease_of(Cells& table, RunningLaunch* launch) {
  const uint32_t groups = launch != nullptr ? load(table.groups) : 0;
  if (groups == 0) return {nullptr, nullptr, launch, 0, 0, 0};
  return {table.keys, table.cells, launch, load(launch->serial), load(launch->oldest), groups};
}

IGT_ANYWHERE void leave_launch(Cells& table, RunningLaunch& launch) {
  if (add_to(launch.threads_left, ~Word{0}) != 1) return;
  store(launch.serial, Word{0});
  add_to(table.running, ~0U);
}

IGT_ANYWHERE uint32_t group_of(const Lease& lease, Word number) {
  const Word groups = number / Cells::kGroup;
  const auto hash =
      (static_cast<uint32_t>(groups) + static_cast<uint32_t>(groups >> 29) * 0x2545F491) *
      0x9E3779B1;
  return static_cast<uint32_t>(Word{hash} * lease.groups >> 32);
}

// A new one is all zeros. Null where there is none and none is to be made, or no room: the lease
// then has no groups.
//
// Only the cells of launches that had ended when this one began are taken over. So all its threads
// see the same ones as free, and no number gets two.
IGT_APART Cell* cell_of(Own<Lease> given, Word number, bool may_make) {
  Lease& lease = given.get();
  constexpr uint32_t kProbes = 96;
  const Word own = 2 * lease.serial + 1;
  uint32_t group = group_of(lease, number);
  IGT_ROLLED
  for (uint32_t probes = 0; probes < kProbes && lease.groups != 0;) {
    const Word slot = Word{group} * Cells::kGroup + number % Cells::kGroup;
    const Pair key = load(lease.keys[slot]);
    if (key.first == own && key.second == number) return &lease.cells[slot];
    if (key.first / 2 < lease.oldest) {
      if (!may_make) return nullptr;
      if (!replace(lease.keys[slot].first, key.first, own - 1)) continue;
      for (Pair& each : lease.cells[slot].pairs) store(each, Pair{});
      fence();
      store(lease.keys[slot], Pair{own, number});
    } else if (key.first != own - 1) {
      group = group + 1 < lease.groups ? group + 1 : 0;
      ++probes;
    }
  }
  lease.groups = 0;
  return nullptr;
}

// The same, and faster for one that is there already.
IGT_ANYWHERE Cell* usual_cell_of(Lease& lease, Word number, bool may_make = true) {
  if (lease.groups == 0) return nullptr;
  const Word slot = Word{group_of(lease, number)} * Cells::kGroup + number % Cells::kGroup;
  const Pair key = load_near(lease.keys[slot]);
  return key.first == 2 * lease.serial + 1 && key.second == number
             ? &lease.cells[slot]
             : cell_of(lease, number, may_make);
}

}  // namespace igt::mem::order
