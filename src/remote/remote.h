// --remote: runs the same command on another host, and brings its outputs here.
#pragma once

#include "base/clock.h"
#include "cli/outputs/outputs.h"

namespace igt {

struct RemoteOptions {
  std::string host;  // empty: here
  std::string folder, build;
  int64_t patience_ns = 600 * kSecond;
  CommandLine::Given settings;  // of the whole command; to be set after parsing
};

void add_remote_options(CommandLine& line, RemoteOptions& options);

// Returns the status of the igt that ran there. `saves_trace`: unless an output names one.
int run_remotely(const std::string& tool, const RemoteOptions& options,
                 const std::vector<std::string>& command, const OutputOptions& output,
                 bool saves_trace = false);

}  // namespace igt
