#pragma once

#include "analysis/analysis.h"
#include "trace/trace.h"

namespace igt {

// Builds a summary from batches of events, as they are recorded or as they are read back.
class Summarizer {
 public:
  Summarizer(const Catalog& catalog, SummaryOptions options);

  // The batches of one run come before those of the next.
  void add(const Rows& rows, uint16_t run);

  // Of everything so far; more may be added afterwards.
  Summary summary() const;

 private:
  bool run_is_repeat() const;

  const Catalog& catalog_;
  const SummaryOptions options_;
  std::vector<std::unique_ptr<Totals>> totals_;
  uint16_t run_ = 0;
};

// Where events were stored too far out of order for one pass, it reads them again by time, so
// that busy time and peak memory come out exact.
Summary summarize(Trace& trace, const SummaryOptions& options);

}  // namespace igt
