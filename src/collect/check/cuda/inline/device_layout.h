// What the functions that inline checks call, and the host, share besides ptx::CheckArguments.
#pragma once

#include "collect/check/cuda/faults/fault_layout.h"
#include "collect/check/range_layout.h"
#include "gpu/ptx/check_layout.h"

namespace igt::mem {

// One for a context.
struct InlineLog {
  uint64_t mailbox;
  uint64_t lowest_address;  // that the GPU can have
  uint32_t faults_claimed;
  Site sites[kSiteSlots];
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
constexpr uint32_t kMostKernels = 1U << (64 - kLaunchBits - kKernelShift);

}  // namespace igt::mem
