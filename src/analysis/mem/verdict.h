#pragma once

#include "analysis/mem/triage.h"
#include "analysis/summary/summary.h"

namespace igt {

// A run is clean only where igt checked all that it did.
struct MemVerdict {
  enum Kind : uint8_t { kClean, kErrors, kNone };
  static constexpr std::array<const char*, 3> kWords{"clean", "errors", "none"};

  Kind kind = kClean;
  std::vector<std::string> doubts;  // why errors may have gone unseen, whatever the kind
};

// A run of igt mem, or several together, as it is reported.
struct MemCheck {
  // Throws where only some of the summary's files are of igt mem. The summary must outlive it.
  explicit MemCheck(const Summary& whole);

  const Summary& summary;
  const MemFindings& findings;
  LeakCheck leak_check;
  std::optional<int> exit_status;  // the program's, as a shell gives it
  Triaged triaged;
  MemVerdict verdict;
};

}  // namespace igt
