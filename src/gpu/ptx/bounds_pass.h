// Writes a check of bounds and alignment before each access of a kernel.
#pragma once

#include <set>

#include "gpu/ptx/provenance.h"

namespace igt::ptx {

// An instruction of the PTX as it was.
struct Site {
  uint32_t unit, line;
  uint32_t function;  // its place in the program
};

struct BoundsChecks {
  std::vector<std::vector<Term>> origins;  // a launch gives the bounds of each
  std::vector<Site> sites;                 // the first is none
  std::set<std::string> unchecked;         // instructions, by their names
  bool looks_up = false;                   // some bounds come from the table of allocations
};

BoundsChecks add_bounds_checks(Program& program, bool checks_shared);

}  // namespace igt::ptx
