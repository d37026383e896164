#pragma once

#include "analysis/kern/launch.h"
#include "trace/trace.h"

namespace igt {

// The different launches of a trace, the failed ones too. Those that ran and differ only in their
// grid are one.
std::vector<Launch> launches_in(Trace& trace, std::vector<std::string>& warnings);

}  // namespace igt
