#pragma once

#include <optional>
#include <unordered_map>

#include "analysis/device_totals.h"
#include "base/pattern.h"

namespace igt {

struct SummaryOptions {
  std::optional<Pattern> kernels;  // only these count, except toward a device's busy time
  bool range_tree = false;
};

// Adds up the events of one run by their ids, and looks at names only when asked for the result.
// Each table has a cap, past which entries go under "(other)" and totals stay exact.
class RunTotals {
 public:
  RunTotals(const Catalog& catalog, const SummaryOptions& options);

  void add(const Rows& rows);

  Activity result() const;
  const std::unordered_map<uint32_t, Launched>& by_process() const { return by_process_; }

 private:
  struct WorkEntry {
    uint32_t name;
    WorkKind kind;
    Direction direction;
    bool wanted;
    WorkStats stats;
  };
  struct CallEntry {
    CallStats stats;
    std::map<uint32_t, int64_t> errors;
  };
  class Names;

  void add_all(const std::vector<Work>& batch);
  void add(const Call& call);
  void add(const Range& range);
  void add(const FailedLaunch& launch);
  void add(const MemoryEvent& event) { devices_.add(event); }

  uint32_t work_index(const Work& work);
  void add_ranges_to(Activity& activity, Names& names) const;

  const Catalog& catalog_;
  const SummaryOptions& options_;
  std::vector<WorkEntry> work_;
  std::unordered_map<uint64_t, uint32_t> work_indices_;
  std::vector<uint32_t> last_work_by_name_;  // a shortcut past work_indices_; from 1
  std::unordered_map<uint32_t, CallEntry> calls_;
  std::unordered_map<uint64_t, RangeStats> ranges_;  // by name and domain
  std::unordered_map<uint64_t, int64_t> marks_;
  std::unordered_map<uint32_t, RangeStats> scopes_;
  std::unordered_map<uint64_t, WorkTotals> scoped_work_;  // by scope and index in work_
  std::unordered_map<uint32_t, Launched> by_process_;
  std::map<FailureKey, int64_t> failed_launches_;
  DeviceTotals devices_;
};

}  // namespace igt
