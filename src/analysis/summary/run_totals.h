#pragma once

#include <optional>
#include <unordered_map>

#include "analysis/analysis.h"
#include "analysis/stacks/stack_totals.h"
#include "analysis/summary/device_totals.h"

namespace igt {

// Adds up events in one pass, by their ids, and looks at names only when asked for the result. Each
// table has a cap, which all runs share. Past it entries go under "(other)", and totals stay exact.
class RunTotals final : public Totals {
 public:
  RunTotals(const Catalog& catalog, const SummaryOptions& options);
  RunTotals(const RunTotals&) = delete;
  RunTotals& operator=(const RunTotals&) = delete;

  void add(const Rows& rows) override;
  void end_run(bool is_repeat) override;
  void add_to(Summary& summary, NameCopies& names, bool is_repeat) const override;

 private:
  static constexpr uint32_t kNoWork = UINT32_MAX;

  struct alignas(64) WorkEntry {
    NameId name;
    WorkKind kind;
    Direction direction;
    bool wanted;
    bool in_this_run;
    int64_t earlier_runs_ns;
    WorkStats stats;

    WorkKey key(NameCopies& names) const { return {kind, direction, names(name)}; }
  };
  // A shortcut past work_indices_, small enough to stay in the processor's cache.
  struct LastWork {
    uint32_t index = kNoWork;
    WorkKind kind{};
    Direction direction{};
  };
  struct CallEntry {
    CallStats stats;
    std::map<uint32_t, int64_t> errors;
  };
  struct FailureOrder {
    bool operator()(const FailedLaunch& a, const FailedLaunch& b) const;
  };

  void add_all(const std::vector<Work>& batch);
  void add_all(const std::vector<Call>& batch);
  void prefetch(const std::vector<Work>& batch, size_t position) const;
  void add(const Range& range);
  void add(const FailedLaunch& launch);

  uint32_t work_index(const Work& work);
  uint32_t find_or_add_work(const Work& work, Direction direction);
  void add_this_run_to(std::map<std::string, Durations>& repeats) const;
  void add_ranges_to(Activity& activity, NameCopies& names) const;

  const Catalog& catalog_;
  const SummaryOptions& options_;
  std::vector<WorkEntry> work_;
  std::unordered_map<uint64_t, uint32_t> work_indices_;
  std::vector<LastWork> last_work_by_name_;
  std::vector<uint32_t> batch_indices_;
  std::unordered_map<uint32_t, CallEntry> calls_;
  std::unordered_map<uint64_t, RangeStats> ranges_;  // by name and domain
  std::unordered_map<uint64_t, int64_t> marks_;
  std::unordered_map<uint32_t, RangeStats> scopes_;
  std::unordered_map<uint64_t, WorkTotals> scoped_work_;  // by scope and index in work_
  std::unordered_map<uint32_t, Launched> by_process_;
  std::map<FailedLaunch, int64_t, FailureOrder> failed_launches_;
  std::map<std::string, Durations> repeats_;  // each kernel's time in each earlier run
  std::vector<uint32_t> in_this_run_;         // indices in work_
  DeviceTotals devices_;                      // of this run
  StackTotals stacks_{catalog_};
  FailureFinder failure_{catalog_};
  std::map<DeviceKey, DeviceStats> earlier_devices_;
  size_t spare_histogram_bytes_;
  size_t error_entries_ = 0;
};

}  // namespace igt
