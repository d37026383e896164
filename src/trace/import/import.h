#pragma once

#include "trace/import/source.h"
#include "trace/trace.h"

namespace igt {

// igt's own trace or another tool's, told by its content. See docs/importing.md.
Trace open_trace(const std::string& path, const OnProgress& on_progress = {});

// Whether open_trace would take the file that starts so, or say how to convert it.
bool looks_like_a_trace(std::string_view start);

}  // namespace igt
