// Which statements only some of a block's threads may reach. Threads that end, and do nothing more
// on their way, do not count: a barrier does not wait for those.
#pragma once

#include "gpu/ptx/program.h"

namespace igt::ptx {

// A join is where the arms of a branch that threads take differently come together. Those that
// matter have a bit each, which they share where there are many.
struct Divergence {
  struct Place {
    bool is_divergent = false;
    uint16_t around = 0;  // the joins of the branches that it lies in
    uint16_t passes = 0;  // those that it is
    uint16_t opens = 0;   // those of this branch
  };
  std::vector<Place> places;  // of each statement
};

// For each function. The joins are of the branches that hold a statement that `matters`, or a call
// that leads to one.
std::vector<Divergence> divergence_of(const Program& program,
                                      const std::function<bool(const Statement&)>& matters);

}  // namespace igt::ptx
