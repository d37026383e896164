#pragma once

#include "analysis/advice.h"
#include "analysis/explain/finding.h"

namespace igt {

// One for each of igt's rules, in their order.
using Findings = std::vector<Finding>;

void apply_rules(const Slice& slice, Findings& findings);

// For those that matter in a run of that length.
std::vector<Advice> advice_for(const Findings& findings, int64_t span_ns);

}  // namespace igt
