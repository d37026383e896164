#pragma once

#include "analysis/diff/comparison.h"

namespace igt {

// All kernel time, for the same work on both sides. A kernel's own verdict leaves out its slow
// launches, and passes what is small or has a new name; this catches what those add up to.
//
// `changes` have been judged. Nothing where the two runs cannot be told to have done the same work.
std::optional<Difference> judge_total(const std::vector<Difference>& changes, bool equally_long,
                                      const GateOptions& options);

}  // namespace igt
