#pragma once

#include "analysis/diff/comparison.h"
#include "cli/trace_input.h"

namespace igt {

class TracePage;

// --threshold, --thresholds, --min-share, --warmup and --gate. They read [diff] in igt.toml for
// every command that has them.
void add_gate_options(CommandLine& line, GateOptions& options);

// Traces or JSON reports. They go on to `page`, where there is one.
Side read_side(const std::vector<std::string>& paths, const InputOptions& input, int64_t warmup,
               bool quiet, TracePage* page = nullptr);

}  // namespace igt
