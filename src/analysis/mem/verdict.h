#pragma once

#include "analysis/mem/triage.h"

namespace igt {

// A run is clean only where igt checked all that it did.
struct MemVerdict {
  enum Kind : uint8_t { kClean, kErrors, kNone };
  static constexpr std::array<const char*, 3> kWords{"clean", "errors", "none"};

  Kind kind = kClean;
  std::vector<std::string> doubts;  // why errors may have gone unseen, whatever the kind
};

// `exit_status` is the program's, as a shell gives it.
MemVerdict verdict_on(const MemFindings& findings, const Triaged& triaged, LeakCheck leak_check,
                      int exit_status);

}  // namespace igt
