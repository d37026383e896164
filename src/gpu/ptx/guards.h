// The code of the bounds checks.
//
// One test ahead of a region covers all its accesses, which then run as they were written. Where it
// fails, each access is judged by a call, and if any is to be skipped a second copy of the region
// runs.
#pragma once

#include "gpu/ptx/check_layout.h"
#include "gpu/ptx/provenance.h"

namespace igt::ptx {

struct Check {
  Access access;
  Test test;
  Provenance::Root root;  // for Test::kDynamic
  std::string symbol;     // for the kinds that have one
};

// `checks` has those of each statement.
void add_guards(const Program& program, Function& function,
                const std::vector<std::vector<Check>>& checks);

}  // namespace igt::ptx
