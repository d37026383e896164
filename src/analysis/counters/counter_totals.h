#pragma once

#include <functional>

#include "analysis/capped_map.h"
#include "analysis/summary/summary.h"
#include "format/catalog.h"

namespace igt {

// Adds up readings and stalls by their ids. Past its caps, new kernels and places are left out.
class CounterTotals {
 public:
  CounterTotals(const Catalog& catalog, WantedKernels::Test wanted)
      : catalog_(catalog), wanted_(catalog, std::move(wanted)) {}

  void add(const Reading& reading);
  void add(const Stall& stall);

  // `name_of` gives the text of an id.
  void add_to(Activity& activity, const std::function<std::string(uint32_t)>& name_of) const;

 private:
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
