// Adding up the files that a command is given, on all cores.
#pragma once

#include "analysis/explain/explanation.h"
#include "cli/trace_input.h"

namespace igt {

struct GatherOptions {
  InputOptions input;
  ReportOptions report;
  bool explains = true;
  bool takes_reports = true;  // saved ones, in JSON
  bool quiet = false;
  std::function<void(Trace)> on_trace = {};  // in the order of the files
};

struct Gathered {
  Summary summary;
  Explanation explanation;
  std::vector<std::string> paths;  // less those that could not be read
};

// Among the ranks of a job, a file that cannot be read is a loss. Elsewhere it is an error.
Gathered gather(const std::vector<std::string>& paths, const GatherOptions& options);

// By the first two that can be read: whether they are traces of different ranks.
bool are_ranks_of_a_job(const std::vector<std::string>& paths);

// Several become one. The ranks of a job go on one clock; others are each timed from their start.
Trace read_as_one(const std::vector<std::string>& paths, const InputOptions& options, bool quiet);

}  // namespace igt
