#pragma once

#include <optional>
#include <string_view>

#include "analysis/summary/summary.h"
#include "analysis/table.h"
#include "trace/trace.h"

namespace igt::fuzz {

// Aborts, naming the promise, unless it holds.
void require(bool holds, const char* promise);

// Requires that each format is well formed. `width` is a terminal's, or 0.
void check_formats(const Report& report, size_t width);

// Does with a trace what `igt report` can do, in every format. `variant` picks the options.
Summary read_everything(Trace& trace, unsigned variant);

// Nothing where the file is refused.
std::optional<Summary> read_everything(std::string_view file, unsigned variant);

bool has_events(const std::optional<Summary>& summary);

}  // namespace igt::fuzz
