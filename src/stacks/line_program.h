// Runs a cubin's DWARF line program. libdw is no use for it: it sorts the rows, which NVIDIA's
// records of inlining refer to by their place.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace igt {

struct LineTable {
  struct Row {
    uint64_t address = 0;
    uint32_t file = 0, line = 0;  // the line is 0 at the end of a function
    uint32_t caller = 0;          // the row that it was inlined at, plus 1
    uint64_t name = 0;            // of the inlined function, in .debug_str
  };
  std::vector<std::string> files{""};
  std::vector<Row> rows;  // in the program's order, so a caller comes first
};

// Throws where the section is damaged, or of a version after 4.
LineTable run_line_programs(std::string_view section);

}  // namespace igt
