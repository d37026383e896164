// The parts of the summary report that are of a parallel job. They point into the summary.
#pragma once

#include "analysis/ranks/alignment.h"
#include "analysis/summary/summary.h"
#include "analysis/table.h"

namespace igt {

// Empty for the report of one rank's own file, which does not claim to be the job's.
std::vector<uint32_t> missing_ranks(const Summary& summary);

// "8 ranks", or "rank 3 of 8". Empty outside a job.
std::string ranks_text(const Summary& summary);

std::vector<std::string> rank_warnings(const Summary& summary);

// For a trace that is made of a job's files, so that its reports can state the error too.
Facts facts_of(const ClockAlignment& alignment);

}  // namespace igt
