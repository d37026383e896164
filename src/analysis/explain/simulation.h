#pragma once

#include "analysis/explain/slice.h"

namespace igt {

// When the last call or work would end with that timing. With the slice's own, it is when it
// did.
int64_t simulated_end_ns(const Slice& slice, const Timing& timing);

inline int64_t saving_ns_of(const Slice& slice, const Timing& changed) {
  return std::max<int64_t>(
      0, simulated_end_ns(slice, slice.timing) - simulated_end_ns(slice, changed));
}

}  // namespace igt
