// Everything that a report needs, by name, in a form that adds up across runs and files.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/counters/metric_stats.h"
#include "analysis/durations.h"
#include "analysis/power/energy_stats.h"
#include "analysis/ranks/rank_stats.h"
#include "analysis/stacks/stack_tree.h"
#include "analysis/summary/failure.h"
#include "analysis/summary/results.h"
#include "format/facts.h"
#include "format/launch_facts.h"

namespace igt {

struct WorkKey {
  WorkKind kind;
  Direction direction;
  std::string name;

  bool operator<(const WorkKey& other) const {
    return std::tie(kind, direction, name) < std::tie(other.kind, other.direction, other.name);
  }
};

// `time` holds only the work that has a time, and whose counters were not read.
struct WorkTotals {
  Durations time, measured;
  int64_t untimed = 0;

  int64_t calls() const { return time.count + measured.count + untimed; }
  void merge(const WorkTotals& other);
};

struct WorkStats : WorkTotals {
  Histogram histogram;
  int64_t in_graphs = 0;
  int64_t bytes = 0;
  int64_t untimed_bytes = 0;
  int64_t unsized = 0;  // transfers of which another tool did not record the size
  Work slowest;
  DeviceLimits limits;  // of the device that ran the slowest
  int64_t replayed = 0;

  // A measured launch is the slowest only where no other has a time.
  bool is_new_slowest(const Work& work) const {
    if (calls() == 0) return true;
    if (!work.timed()) return false;
    if (!work.measured()) return time.count == 0 || work.duration_ns > time.max_ns;
    return time.count == 0 && (measured.count == 0 || work.duration_ns > measured.max_ns);
  }
  void merge(const WorkStats& other);
};

// A launch whose counters are read runs alone and is timed by a counter. It counts toward the
// total, and toward the other statistics only where no other launch has a time.
inline const Durations& shown_time(const WorkTotals& stats) {
  return stats.time.count > 0 ? stats.time : stats.measured;
}

inline int64_t total_ns_of(const WorkTotals& stats) {
  int64_t total_ns = stats.time.total_ns;
  add_to(total_ns, stats.measured.total_ns);
  return total_ns;
}

template <class Stats>
using UnlessWork = std::enable_if_t<!std::is_base_of_v<WorkTotals, Stats>>;

template <class Stats, class = UnlessWork<Stats>>
const Durations& shown_time(const Stats& stats) {
  return stats.time;
}

template <class Stats, class = UnlessWork<Stats>>
int64_t total_ns_of(const Stats& stats) {
  return stats.time.total_ns;
}

struct CallStats {
  Durations time;
  Histogram histogram;
  int64_t measured = 0;  // calls in which counters were read, which have no time
  Category category = Category::kOther;
  std::map<std::string, int64_t> errors;

  void merge(const CallStats& other);
};

// The work that a range or a process launched.
struct Launched {
  int64_t kernels = 0, kernel_ns = 0;
  int64_t copies = 0, copy_ns = 0;
  int64_t gpu_ns = 0;  // of every kind of work

  void add(const Work& work) {
    add_to(gpu_ns, work.duration_ns);
    if (work.kind == WorkKind::kKernel) {
      ++kernels;
      add_to(kernel_ns, work.duration_ns);
    } else if (work.kind == WorkKind::kCopy) {
      ++copies;
      add_to(copy_ns, work.duration_ns);
    }
  }
  void merge(const Launched& other);
};

struct Label {
  std::string name, domain;

  std::string shown() const { return domain.empty() ? name : domain + ":" + name; }

  bool operator<(const Label& other) const {
    return std::tie(name, domain) < std::tie(other.name, other.domain);
  }
};

struct RangeStats {
  Durations time;
  int64_t unclosed = 0;
  int64_t first_ns = INT64_MAX;
  Launched launched;  // inner ranges included

  void merge(const RangeStats& other);
};

// Ranges as they nest. The root holds the work launched outside every range.
struct RangeNode {
  RangeStats stats;
  std::map<WorkKey, WorkTotals> work;  // launched in this range and not in one inside it
  std::map<Label, RangeNode> children;

  void merge(const RangeNode& other);
};

struct DeviceKey {
  uint32_t id;
  Api api;
  std::string name, uuid;
  std::optional<uint32_t> number{};  // these two as format/device_label.h gives them
  std::string label{};

  bool operator<(const DeviceKey& other) const {
    return std::tie(id, api, name, uuid) < std::tie(other.id, other.api, other.name, other.uuid);
  }
};

struct DeviceStats {
  bool has_work = false;
  int64_t span_ns = 0, busy_ns = 0;
  bool busy_exact = true;
  int64_t allocations = 0, peak_bytes = 0;
  bool peak_exact = true;

  void merge(const DeviceStats& other);
};

struct FailureKey {
  std::string kernel, call, error;
  Shape shape;
  Api api = Api::kNone;

  bool operator<(const FailureKey& other) const;
};

struct ProcessStats {
  Process process;
  Launched launched;
};

// What happened in one run or more.
struct Activity {
  std::map<WorkKey, WorkStats> work;
  std::map<std::string, CallStats> calls;
  std::map<Label, RangeStats> ranges;
  std::map<Label, int64_t> marks;
  RangeNode range_tree;  // only where asked for
  StackNode stacks;
  std::map<DeviceKey, DeviceStats> devices;
  std::map<FailureKey, int64_t> failed_launches;
  std::optional<Failure> failure;
  std::map<std::string, KernelCounters> kernel_counters;
  std::map<Label, Metrics> range_metrics;
  std::map<DeviceKey, CardStats> cards;        // these four with --power
  std::map<WorkKey, EnergyStats> work_energy;  // with no direction
  std::map<Label, EnergyStats> range_energy;
  std::map<std::string, ThrottleStats> kernel_throttling;

  void merge(const Activity& other);
};

// Each kernel's total time, with one value for each run that ended well.
struct Repeats {
  int64_t runs = 0;
  std::map<std::string, Durations> kernel_totals;
  std::map<std::string, ClockSpread> kernel_clocks;
};

struct AbsenceOn : Absence {
  std::string device_name;
};

// The facts that a report's "run" holds as they are, under their own names.
inline constexpr std::array kPlainFacts{fact::kHost, fact::kStarted, fact::kSource, fact::kNarrowed,
                                        fact::kKernelFilter};

struct Summary : Activity {
  Repeats repeats;
  JobStats job;
  Results results;
  std::vector<ProcessStats> processes;
  std::vector<Run> runs;
  Facts facts;
  std::map<std::string, Tally> tallies;
  std::vector<std::string> notes;
  std::vector<AbsenceOn> absences;
  std::optional<End> cost;
  int64_t files = 1;
  int64_t pauses = 0, paused_ns = 0;

  // Adds another recording. Its runs are not taken for repeats of this one's.
  void merge(const Summary& other);

  // False where --trace chose only some of the device's work, or none.
  bool has_every_kind_of_work() const;

  // Unrecorded work may have run in what would look like idle time. Empty where none can have.
  std::string why_idle_is_unknown() const;

  // Allocations may be missing. Empty where none can be.
  std::string why_memory_is_unknown() const;

  // That of the first run that failed, or 0. Nothing where a run has none.
  std::optional<uint32_t> exit_status() const;

  int64_t measured_launches() const;
  int64_t launches() const;  // of every kind of work
  // Its files are the ranks of a job, which ran side by side.
  bool is_one_job() const { return !job.ranks.empty() && job.has_each_once(); }
  // How many of its files ran at the same time, and so would each save their part at once.
  int64_t files_side_by_side() const { return is_one_job() ? files : 1; }
  bool complete() const;
  bool devices_exact() const;
};

}  // namespace igt
