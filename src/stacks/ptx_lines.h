#pragma once

#include <map>
#include <string_view>

#include "stacks/source_frame.h"

namespace igt {

// The lines of source that a module of PTX states.
class PtxLines {
 public:
  // One that is damaged knows the lines up to there.
  explicit PtxLines(std::string_view ptx);

  // As CubinLines::frames_at, for a line of the PTX in the function that has that symbol.
  std::vector<SourceFrame> frames_at(const std::string& symbol, uint64_t ptx_line) const;

 private:
  struct Place {
    int64_t file = 0, line = 0;
    std::string name_label;  // of the function, where that was inlined
    uint64_t caller = 0;     // the line of the PTX that states where
  };

  void read_names(std::string_view section);

  std::map<uint64_t, Place> places_;  // by the line of the PTX from which each holds
  std::map<int64_t, std::string> files_;
  std::map<std::string, std::string> names_;
};

}  // namespace igt
