#pragma once

#include "analysis/timeline/timeline_index.h"

namespace igt {

// The totals by name of what starts in a stretch of time, each device's busy time and longest idle
// gaps in it, and the host's time by line. viewer/src/data/interval.ts does the same for a page
// that has no server.
Value interval_statistics(const TimelineIndex& index, int64_t from_ns, int64_t to_ns);

}  // namespace igt
