// The valid addresses, as the GPU reads them: sorted leaves of ranges, under a sorted directory.
#pragma once

#include <cstdint>

namespace igt::mem {

constexpr uint32_t kLeafSlots = 64;
constexpr uint32_t kLeafLimit = 1 << 15;  // each at least half full as it grows: a million ranges

// One that is not in use is empty.
struct Range {
  uint64_t begin, end;
};

// In the end of a graph's pool, all of which is valid but for its GraphZones.
constexpr uint64_t kHasZones = uint64_t{1} << 63;

// The red zone of a block in a graph's pool, for the launches that were captured while it lived.
struct GraphZone {
  static constexpr uint32_t kLongest = 1024;

  uint64_t begin;
  uint32_t bytes, born, died;
};

struct DirectoryEntry {
  uint64_t lowest;  // no range of the leaf begins before this
  uint32_t leaf;
  uint32_t leaves;  // how long the directory is; only the first entry has it
};

// The slot of the only range that can hold the address.
#ifdef __CUDACC__
__device__
#endif
    inline uint32_t slot_for(const DirectoryEntry* directory, const Range* ranges,
                             uint64_t address) {
  uint32_t low = 0;
  for (uint32_t high = directory[0].leaves; high - low > 1;) {
    const uint32_t middle = (low + high) / 2;
    if (directory[middle].lowest <= address) {
      low = middle;
    } else {
      high = middle;
    }
  }
  uint32_t slot = directory[low].leaf * kLeafSlots;
#ifdef __CUDACC__
#pragma unroll 1
#endif
  for (uint32_t step = kLeafSlots / 2; step > 0; step /= 2) {
    if (ranges[slot + step].begin - 1 < address) slot += step;  // an empty one begins last
  }
  return slot;
}

}  // namespace igt::mem
