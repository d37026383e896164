// What the functions that inline checks call, and the host, share besides ptx::CheckArguments.
#pragma once

#include "collect/check/cuda/faults/fault_layout.h"
#include "collect/check/range_layout.h"
#include "gpu/ptx/watch_layout.h"

namespace igt::mem {

// One for a context.
struct InlineLog {
  uint64_t mailbox;
  uint64_t lowest_address;  // that the GPU can have
  uint32_t faults_claimed;
  Site sites[kSiteSlots];
  uint32_t noted[kSiteSlots];  // hashes of the stores of one value that the host has heard of
};

// Each is a RangeTable.
struct InlineTables {
  struct Copy {
    uint64_t directory, ranges;  // their addresses
  };
  Copy valid;
  Copy owned;  // with their padding, and freed or not: nothing else can be there
};

// A fault's `pc` is its kernel's number, its site, and four bits that do not count.
constexpr uint32_t kSiteShift = 4, kKernelShift = kSiteShift + ptx::kSiteBits;
// That of a race has a hash of the other site above its own, so that each pair is told once.
constexpr uint32_t kOwnSiteBits = ptx::kWatchedSiteBits;
constexpr uint32_t kMostKernels = 1U << (64 - kLaunchBits - kKernelShift);

}  // namespace igt::mem
