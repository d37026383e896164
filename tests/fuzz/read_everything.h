#pragma once

#include <optional>
#include <string_view>

#include "analysis/summary.h"

namespace igt::fuzz {

// Aborts, naming the promise, unless it holds.
void require(bool holds, const char* promise);

// Does with a file what `igt report` can do, in every format. `variant` picks the options.
// Nothing where the file is refused.
std::optional<Summary> read_everything(std::string_view file, unsigned variant);

bool has_events(const std::optional<Summary>& summary);

}  // namespace igt::fuzz
