#pragma once

#include "analysis/stacks/stack_tree.h"
#include "analysis/table.h"

namespace igt {

// What samples of the host are called on the timeline, as the report calls them: the program's own
// line in their stack, or else its innermost frame.
struct HostLine {
  std::string name;
  bool is_own = false;
  int64_t samples = 0;

  template <class Self>
  static auto stored_fields(Self& self) {
    return std::tie(self.name, self.is_own, self.samples);
  }
};

// The ids of lines follow those of the trace's names.
constexpr uint32_t kFirstLine = kIdLimit;

class LineFinder {
 public:
  LineFinder(const Catalog& catalog, std::vector<HostLine>& lines)
      : catalog_(catalog), lines_(lines) {}

  // Its place in the lines, to which it is added if it is new.
  uint32_t line_of(FrameId stack);

 private:
  const Catalog& catalog_;
  std::vector<HostLine>& lines_;
  std::unordered_map<uint32_t, uint32_t> by_stack_;
  std::map<std::pair<std::string, bool>, uint32_t> by_name_;
};

// The frames of those stacks, each once, with the fields of the report's `stacks`.
Array frames_of(const Catalog& catalog, const std::set<uint32_t>& stacks);

}  // namespace igt
