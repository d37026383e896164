#pragma once

#include <map>

#include "gpu/ptx/instructions.h"
#include "gpu/ptx/regions.h"

namespace igt::ptx {

// Works out, ahead of a region, values that its own statements compute. ptxas then finds the two
// computations equal, and keeps one.
class Hoisting {
 public:
  Hoisting(const Statements& body, const Region& region, Registers& registers, Statements& out);

  // What an operand holds just before that statement. With `may_fold`, constants that were added
  // to it are given apart, so that neighbouring addresses get one base.
  Address value_before(size_t statement, const std::string& operand, bool may_fold);

 private:
  std::optional<size_t> definition_before(size_t statement, std::string_view name) const;
  void hoist(size_t definition);

  const Statements& body_;
  Registers& registers_;
  Statements& out_;
  std::map<std::string_view, std::vector<size_t>> definitions_;
  std::map<size_t, std::map<std::string, std::string, std::less<>>>
      copies_;  // of each one's results
};

}  // namespace igt::ptx
