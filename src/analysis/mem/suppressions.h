#pragma once

#include <string>
#include <vector>

#include "analysis/mem/findings.h"

namespace igt {

// Findings that the user does not want to hear of. docs/mem.md has the format.
class Suppressions {
 public:
  // Throws an Error that names the line. `name` is the file's.
  void add(std::string_view text, const std::string& name);

  bool covers(const MemError& error) const;
  bool covers(const Holding& leak) const;

  std::set<SuppressionRule> rules;

 private:
  bool covers(const char* kind, const std::vector<std::string>& names) const;
};

}  // namespace igt
