#pragma once

#include <string>
#include <vector>

#include "format/mem_findings.h"

namespace igt {

// Findings that the user does not want to hear of. docs/mem.md has the format.
class Suppressions {
 public:
  // Throws an Error that names the line. `name` is the file's.
  void add(std::string_view text, const std::string& name);

  bool covers(const MemError& error) const;
  bool covers(const Holding& leak) const;

 private:
  struct Rule {
    std::string kind, pattern;
  };

  bool covers(const char* kind, const std::vector<std::string>& names) const;

  std::vector<Rule> rules_;
};

}  // namespace igt
