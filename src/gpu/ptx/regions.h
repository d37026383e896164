// Cuts a function into stretches whose accesses one test can cover.
//
// A test needs a branch, and a branch ends a basic block. ptxas fuses a product with a sum only
// inside one block, so a cut between the two would change how the kernel rounds. No cut is made
// there.
#pragma once

#include <functional>

#include "gpu/ptx/code.h"

namespace igt::ptx {

// One statement, or several that no branch may part.
struct Piece {
  size_t begin, end;
};

std::vector<Piece> pieces_of(const Statements& body);

// Whether those statements set a register that `operands` name.
bool is_set_in(const Statements& body, const Piece& statements, const std::string& operands);

struct Region {
  size_t begin, end;
  // What each test needs is known at `begin`, and the statements may be run in a second copy.
  // Otherwise nothing may branch until `end`.
  bool is_testable_ahead;
};

// `inputs` has, for each statement that is to be tested, the registers that its test reads. Those
// of the other statements are empty.
std::vector<Region> find_regions(const Statements& body,
                                 const std::vector<std::vector<std::string>>& inputs);

// It may be run a second time, earlier, for a test's sake.
bool can_hoist(const Statement& statement);

}  // namespace igt::ptx
