#pragma once

#include "analysis/stacks/stack_tree.h"
#include "analysis/table.h"
#include "analysis/timeline/extra_name.h"

namespace igt {

// Samples of the host are named as the report names them: by the program's own line in their stack,
// or else by its innermost frame.
class LineFinder {
 public:
  LineFinder(const Catalog& catalog, std::vector<ExtraName>& lines)
      : catalog_(catalog), lines_(lines) {}

  // Its place in the lines, to which it is added if it is new.
  uint32_t line_of(FrameId stack);

 private:
  const Catalog& catalog_;
  std::vector<ExtraName>& lines_;
  std::unordered_map<uint32_t, uint32_t> by_stack_;
  std::map<std::pair<std::string, bool>, uint32_t> by_name_;
};

// The frames of those stacks, each once, with the fields of the report's `stacks`.
Array frames_of(const Catalog& catalog, const std::set<uint32_t>& stacks);

}  // namespace igt
