#pragma once

#include "analysis/explain/slice.h"

namespace igt {

enum class IdleCause : uint8_t {
  kHostLate,
  kSynchronisation,
  kAllocation,
  kBlockingCopy,
  kCompilation,
  kOtherStream,
  kLaunchLatency,
  kHeldBack,
  kUnknown
};
constexpr size_t kIdleCauseCount = 9;

// As JSON has it, and for people.
const char* name_of(IdleCause cause);
const char* phrase_for(IdleCause cause);

struct GapBlame {
  IdleCause cause = IdleCause::kUnknown;
  Index step = kNoIndex;  // the call that is most to blame, where one is
};

// For the time in which the device was idle before that op.
GapBlame blame_for_gap(const Slice& slice, Index index);

}  // namespace igt
