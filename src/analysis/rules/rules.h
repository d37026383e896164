// Applies the rules.
#pragma once

#include "analysis/counters/verdict.h"
#include "analysis/explain/finding.h"
#include "analysis/rules/advice.h"

namespace igt {

// One for each rule, in the order of their list.
using Findings = std::vector<Finding>;

void apply_rules(const Slice& slice, Findings& findings);

void add_tips(const KernelProfile& kernel, Verdict& verdict);

}  // namespace igt
