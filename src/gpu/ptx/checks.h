// What the passes that add checks to a kernel tell the host about it.
#pragma once

#include <set>

#include "gpu/ptx/provenance.h"

namespace igt::ptx {

// An instruction of the PTX as it was.
struct Site {
  uint32_t unit, line;
  uint32_t function;      // its place in the program
  uint32_t variable = 0;  // that it touches: 1 more than its place among the named ones
};

struct NamedVariable {
  std::string name;  // as in the PTX
  uint32_t bytes;    // 0 where the launch gives them

  template <class Self>
  static auto stored_fields(Self& self) {
    return std::tie(self.name, self.bytes);
  }
};

struct Checks {
  std::vector<std::vector<Term>> origins;  // a launch gives the bounds of each
  std::vector<Site> sites;                 // the first is none
  std::vector<NamedVariable> named;
  std::set<std::string> unchecked;  // instructions whose bounds are not checked, by their names
  bool looks_up = false;            // some bounds come from the table of allocations

  // The rest is of the checks for races, unwritten memory and barriers.
  std::set<std::string> unjudged;  // each completes "Not checked: "
  std::set<std::string> runtime;   // the functions that they call
  std::set<uint32_t> written_origins;
  bool writes_anywhere = false;  // in global memory
  bool writes_unseen = false;    // by an instruction that marks nothing as written
  bool stores_pointers = false;  // those among its arguments
  bool watches_blocks = false, watches_barriers = false;
  uint32_t global_shift = 0, shared_shift = 0;  // as in Watching

  uint32_t add_site(const Program& program, const Function& function, const Statement& statement,
                    const std::string& symbol = {});

  // Nothing where it is not of the arguments, or there is no room for it.
  std::optional<uint32_t> place_of(const Origin& origin);
};

// Nothing where its operands cannot be read. A count that is a predicate becomes `unless`.
std::optional<Access> readable(Access access, const Program& program, const Function& function);

}  // namespace igt::ptx
