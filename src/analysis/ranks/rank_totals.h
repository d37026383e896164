#pragma once

#include <unordered_map>

#include "analysis/analysis.h"
#include "analysis/durations.h"
#include "analysis/ranks/rank_stats.h"
#include "format/catalog.h"

namespace igt {

// The ranks that a trace holds. A launcher's own processes are none of them.
std::set<uint32_t> ranks_in(const Catalog& catalog);

// Adds up events by the rank of their process. It does nothing for a process that has none.
class RankTotals final : public Totals {
 public:
  RankTotals(const Catalog& catalog, const SummaryOptions& /*options*/) : catalog_(catalog) {}

  void add(const Rows& rows) override;
  void add_to(Summary& summary, NameCopies& /*names*/, bool /*is_repeat*/) const override {
    summary.job = result();
  }

 private:
  JobStats result() const;
  struct Kernel {
    Durations time;
    Histogram histogram;
  };
  struct Collectives {
    int64_t count = 0, total_ns = 0;
    int64_t first_start_ns = INT64_MAX, last_end_ns = 0;
    std::vector<Meeting> meetings;
  };
  struct Entry {
    RankStats stats;
    int64_t first_ns = INT64_MAX, last_ns = 0;
    std::unordered_map<uint64_t, Kernel> kernels;  // by name and grid
    Collectives on_host, on_device;
  };
  struct NameFacts {
    bool communicates, all_meet;
    uint32_t hash;
  };

  Entry* entry_of(ProcessId process);
  const NameFacts& facts_of(NameId name);
  void add(const Work& work, Entry& entry);
  void add(const Range& range, Entry& entry);
  void add_collective(Collectives& to, int64_t start_ns, int64_t duration_ns, NameId name,
                      bool of_all);

  const Catalog& catalog_;
  std::map<std::pair<uint32_t, uint32_t>, Entry> entries_;  // by the job's size, and rank
  std::vector<std::optional<NameFacts>> names_;
  size_t spare_bytes_ = 32 << 20, spare_kernels_ = 1 << 16, spare_meetings_ = 1 << 20;
};

}  // namespace igt
