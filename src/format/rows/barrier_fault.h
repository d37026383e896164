// It stands apart, since code on the GPU includes it.
#pragma once

#include <cstdint>

namespace igt {

enum class BarrierFault : uint8_t {
  kNone,
  kGoneAround,   // the other thread went past it
  kElsewhere,    // the other thread waits at another
  kNotInMask,    // the mask lacks the thread's own lane
  kMasksDiffer,  // the other thread gave another
  kNeverCompletes,
  kBadCount,
  kLast = kBadCount
};

}  // namespace igt
