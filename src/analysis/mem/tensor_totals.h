// PyTorch's tensors under igt prof --ops: who held them at the peak, and what piles up.
#pragma once

#include "analysis/analysis.h"
#include "analysis/mem/growth.h"
#include "analysis/mem/memory_history.h"

namespace igt {

struct TensorHolder {
  std::vector<StackPlace> stack;  // the innermost first
  StackPlace line;                // the program's own
  std::string module;
  int64_t bytes = 0, count = 0;
};

// What one process held on one device at some moment.
struct TensorSnapshot {
  std::string device;
  uint32_t pid = 0;
  int64_t time_ns = 0, bytes = 0, reserved_bytes = 0;
  std::vector<TensorHolder> holders;
};

struct TensorPeak : TensorSnapshot {
  std::vector<MemoryHistory::Moment> history;  // with times from the start of the run
  std::map<uint32_t, TensorHolder> sites;      // those in the history, without amounts
};

struct TensorGrowth {
  TensorHolder holder;  // its count is of all its allocations
  int64_t bytes_per_allocation = 0;
};

struct TensorRefusal {
  TensorHolder asker;
  TensorSnapshot held;
  bool was_survived = false;  // its process got another tensor afterwards
};

struct TensorStats {
  std::vector<TensorPeak> peaks;
  std::vector<TensorGrowth> growth;
  std::optional<TensorRefusal> refusal;  // the last
  int64_t refusals = 0;

  void merge(const TensorStats& other);
};

class TensorTotals final : public Totals {
 public:
  TensorTotals(const Catalog& catalog, const SummaryOptions& /*options*/);
  TensorTotals(const TensorTotals&) = delete;
  TensorTotals& operator=(const TensorTotals&) = delete;

  void add(const Rows& rows) override;
  void add_to(Summary& summary, NameCopies& names, bool is_repeat) const override;

 private:
  struct Level {
    int64_t bytes = 0, peak_bytes = 0, reserved_at_peak = 0;
  };

  void add(MemoryEvent event);
  TensorHolder holder(uint32_t site, int64_t bytes, int64_t count, NameCopies& names) const;
  TensorSnapshot snapshot(const MemoryLedger::Usage& usage, int64_t reserved_bytes,
                          NameCopies& names) const;
  TensorPeak peak_of(const MemoryLedger::Usage& usage, NameCopies& names) const;

  const Catalog& catalog_;
  MemoryLedger ledger_{MemoryLedger::Sums::kByProcess, 1 << 22};
  GrowthWatch growth_;
  std::unordered_map<uint64_t, uint32_t> site_numbers_;
  std::vector<std::pair<FrameId, FrameId>> sites_{{0, 0}};  // a stack and an operation
  std::map<MemoryLedger::Place, Level> levels_;
  std::map<MemoryLedger::Place, MemoryHistory> histories_;
  std::optional<std::pair<MemoryEvent, MemoryLedger::Usage>> refusal_;
  int64_t refusals_ = 0;
  std::optional<ProcessId> starved_;  // it has had no tensor since the last refusal
};

}  // namespace igt
