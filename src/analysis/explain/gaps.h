#pragma once

#include "analysis/explain/slice.h"

namespace igt {

enum class IdleCause : uint8_t {
  kHostLate,
  kSynchronisation,
  kAllocation,
  kBlockingCopy,
  kCompilation,
  kCollective,
  kOtherStream,
  kLaunchLatency,
  kHeldBack,
  kUnknown
};
constexpr size_t kIdleCauseCount = 10;

// No call of a GPU API is at fault, so its range tells where it was.
inline bool is_in_host_code(IdleCause cause) {
  return cause == IdleCause::kHostLate || cause == IdleCause::kCollective;
}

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
