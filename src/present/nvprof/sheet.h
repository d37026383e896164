// nvprof's tables, with its widths, units and digits.
#pragma once

#include "present/nvprof/choices.h"
#include "present/render.h"

namespace igt::nvprof {

struct Heading {
  enum Kind : uint8_t {
    kText,
    kCount,
    kPercent,
    kTime,  // nanoseconds
    kBytes,
    kRate,  // bytes a second
    kBare,  // text that CSV does not quote
    kName   // text that is not aligned
  };
  std::string title;
  Kind kind;
  size_t width = 8;
};

// `rows` is called twice where a unit is chosen for each column.
void print_sheet(const std::vector<Heading>& headings,
                 const std::function<void(const RowVisitor&)>& rows, const Layout& layout,
                 const Sink& sink);

// Those rows alone choose the columns' units.
void print_sheet(const std::vector<Heading>& headings, const std::vector<TableRow>& rows,
                 const std::vector<TableRow>& deciding, const Layout& layout, const Sink& sink);

std::string bytes_text(double bytes);

}  // namespace igt::nvprof
