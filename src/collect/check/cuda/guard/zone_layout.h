// What the guard check's kernels and the host share.
#pragma once

#include <cstdint>

namespace igt::mem {

constexpr uint32_t kZonesPerLaunch = 16;
constexpr uint32_t kZoneThreads = 256;
constexpr uint32_t kDamageSlots = 1024;

struct Zone {
  uint64_t address;
  uint64_t owner;  // the allocation's address
  uint32_t bytes;
};

// In host memory, which outlives a kernel that is stopped.
struct Damage {
  uint32_t sequence;  // its number from 1, written last
  uint32_t launch;
  uint64_t address, owner;
  uint32_t bytes;  // from the first that changed to the last
};

struct DamageLog {
  uint32_t count;
  Damage slots[kDamageSlots];
};

// One block looks after each zone.
struct ZoneJob {
  DamageLog* log;  // null: only mark them
  uint32_t launch;
  Zone zones[kZonesPerLaunch];
};

}  // namespace igt::mem
