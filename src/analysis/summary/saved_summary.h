#pragma once

#include "analysis/summary/run_totals.h"

namespace igt {

// The summary that an igt.report/1 was made from, as far as that adds up with others. Nothing where
// the text is no such report. Throws where it is damaged, or lacks rows.
std::optional<Summary> summary_from_report(const std::string& path, std::string_view text,
                                           const SummaryOptions& options);

}  // namespace igt
