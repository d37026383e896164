#pragma once

#include "analysis/mem/suppressions.h"

namespace igt {

enum class LeakCheck { kNo, kSummary, kFull };
constexpr std::array<const char*, 3> kLeakChecks{"no", "summary", "full"};

// The findings as they are reported: one entry for a fault or a stack, whichever process had it.
struct Triaged {
  std::vector<MemError> errors;  // in the order found
  std::vector<MemError> same_values;
  std::vector<Holding> leaks;   // the largest first
  std::vector<Holding> cached;  // left by a framework or a library, and no leak
  int64_t suppressed = 0;
};

Triaged triage(const MemFindings& findings, LeakCheck leak_check);

int64_t bytes_in(const std::vector<Holding>& holdings);

}  // namespace igt
