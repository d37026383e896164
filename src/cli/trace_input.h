// Reading the traces that a command is given.
#pragma once

#include "cli/options/command_line.h"
#include "trace/narrow.h"

namespace igt {

struct InputOptions {
  Narrowing narrowing;
  std::optional<std::pair<int64_t, int64_t>> iterations;
};

// --from, --to, --range and --iteration.
void add_narrowing_options(CommandLine& line, InputOptions& options);

// For a file that proved to be a saved report. Throws where a part of it was asked for.
void refuse_to_narrow_report(const std::string& path, const InputOptions& options);

// Of any kind that igt reads, narrowed as asked. On a terminal it shows its progress, unless quiet.
Trace read_trace(const std::string& path, const InputOptions& options, bool quiet);

// What is wrong with it, for a command that prints no summary.
void add_input_warnings(const Trace& trace, std::vector<std::string>& warnings);

}  // namespace igt
