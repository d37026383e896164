// The code of the bounds checks.
//
// One test ahead of a region covers all its accesses, which then run as they were written. Where it
// fails, each access is judged by a call, and if any is to be skipped a second copy of the region
// runs.
#pragma once

#include "gpu/ptx/check_layout.h"
#include "gpu/ptx/provenance.h"

namespace igt::ptx {

constexpr const char* kArgumentsParameter = "igt_arguments";

struct Check {
  Access access;
  Test test;
  Provenance::Root root;  // for Test::kDynamic
  std::string symbol;     // for the kinds that have one
};

// Each gives a new register with that, in any function that has guards.
std::string arguments_address(Function& function, Statements& out);
std::string callers_so_far(Function& function, Statements& out);

// `checks` has those of each statement.
void add_guards(const Program& program, Function& function,
                const std::vector<std::vector<Check>>& checks);

}  // namespace igt::ptx
