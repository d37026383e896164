#pragma once

#include "gpu/binary/elf_image.h"
#include "stacks/line_program.h"
#include "stacks/source_frame.h"

namespace igt {

// The line information of a cubin, which nvcc writes for -lineinfo and -G.
class CubinLines {
 public:
  // A cubin that is damaged, or has none, knows no lines.
  explicit CubinLines(std::string image);
  CubinLines(const CubinLines&) = delete;
  CubinLines& operator=(const CubinLines&) = delete;

  // Of the instruction at that offset from a function's symbol. The innermost comes first, and then
  // those that it was inlined into. With no line information it is the function alone.
  std::vector<SourceFrame> frames_at(const std::string& symbol, uint64_t offset) const;

  // The same for a line of the PTX that it holds in that section, or else for the nearest line that
  // has machine code.
  std::vector<SourceFrame> frames_at_ptx(const std::string& symbol, const std::string& section,
                                         uint64_t line) const;

 private:
  std::vector<SourceFrame> frames_at_address(std::string_view function, uint64_t address) const;

  std::string image_;
  std::string_view names_;
  std::vector<ElfImage::Symbol> symbols_;
  LineTable table_, ptx_table_;
  std::vector<const LineTable::Row*> by_address_;
};

}  // namespace igt
