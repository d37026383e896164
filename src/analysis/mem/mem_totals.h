#pragma once

#include "analysis/analysis.h"
#include "analysis/mem/findings.h"
#include "analysis/mem/growth.h"
#include "analysis/mem/ledger.h"

namespace igt {

// Turns the rows of a recording of igt mem into its MemFindings. It passes over any other
// recording.
class MemTotals final : public Totals {
 public:
  MemTotals(const Catalog& catalog, const SummaryOptions& /*options*/) : catalog_(catalog) {}

  void add(const Rows& rows) override;
  void add_to(Summary& summary, NameCopies& names, bool is_repeat) const override;

 private:
  struct Refusal {
    MemoryEvent first;
    int64_t count;
    MemoryLedger::Usage held;
  };
  class Describer;

  template <class Row>
  void keep(const Rows& rows, std::vector<Row>& kept, size_t limit);
  void add(const MemoryEvent& event);
  void add_leaks(MemFindings& findings, Describer& describer) const;

  const Catalog& catalog_;
  MemoryLedger ledger_{MemoryLedger::Sums::kByProcess, 1 << 23};
  GrowthWatch growth_;
  std::vector<Refusal> refusals_;
  std::vector<AllocationSite> sites_;
  std::vector<MemoryError> errors_;
  std::vector<CheckedProcess> processes_;
  std::vector<KernelCoverage> coverage_;
  std::vector<Unchecked> unchecked_;
  std::vector<Suppression> suppressions_;
  int64_t allocations_ = 0, frees_ = 0;
  bool has_left_out_ = false;
};

}  // namespace igt
