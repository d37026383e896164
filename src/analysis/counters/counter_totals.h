#pragma once

#include <functional>

#include "analysis/analysis.h"
#include "analysis/capped_map.h"
#include "analysis/summary/summary.h"
#include "format/catalog.h"

namespace igt {

// Adds up readings and stalls by their ids. Past its caps, new kernels and places are left out.
class CounterTotals final : public Totals {
 public:
  CounterTotals(const Catalog& catalog, const SummaryOptions& options)
      : catalog_(catalog), wanted_(catalog, options) {}

  void add(const Rows& rows) override;
  void add_to(Summary& summary, NameCopies& name_of, bool is_repeat) const override;

 private:
  void add(const Reading& reading);
  void add(const Stall& stall);

  struct Entry {
    MetricStats stats;
    uint32_t unit = 0;
  };
  using Entries = std::map<std::pair<uint32_t, uint32_t>, Entry>;

  void follow_stretches(const Reading& reading);

  const Catalog& catalog_;
  WantedKernels wanted_;
  Entries by_kernel_, by_scope_;  // and then by metric
  std::map<uint32_t, SlowStretch> stretches_;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t, uint64_t, uint32_t>, int64_t> stalls_;
};

}  // namespace igt
