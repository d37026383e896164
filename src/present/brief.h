#pragma once

#include "present/render.h"

namespace igt {

// The report with as many of its tables and rows as fit in its `most_lines`, and with the names of
// libraries' kernels made readable. Nothing where it fits as it is. Warnings are never cut.
std::optional<Report> cut_to_fit(const Report& report, const TextOptions& options);

}  // namespace igt
