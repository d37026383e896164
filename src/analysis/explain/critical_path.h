#pragma once

#include "analysis/explain/host_ranges.h"

namespace igt {

enum class PathPart : uint8_t { kKernel, kCommunication, kCopy, kCall, kHostCode, kLatency };

// Is given each link: what it is, its name (of host code, the range around it) and its time.
using LinkVisitor = std::function<void(PathPart, NameId name, int64_t time_ns)>;

// The chain of things that each held up the next, from the end of the last work back to `from_ns`.
// Returns that end.
int64_t walk_critical_path(const Slice& slice, const HostRanges& ranges, int64_t from_ns,
                           const LinkVisitor& visit);

}  // namespace igt
