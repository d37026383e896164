#include "analysis/summary/summary.h"

#include <set>

#include "base/strings.h"
#include "format/catalog.h"
#include "format/gpu_errors.h"

namespace igt {
namespace {

template <class Map>
void merge_each(Map& into, const Map& from) {
  for (const auto& [key, value] : from) {
    if constexpr (std::is_integral_v<typename Map::mapped_type>) {
      into[key] += value;
    } else {
      into[key].merge(value);
    }
  }
}

}  // namespace

void WorkTotals::merge(const WorkTotals& other) {
  time.merge(other.time);
  measured.merge(other.measured);
  untimed += other.untimed;
}

void WorkStats::merge(const WorkStats& other) {
  if (other.calls() > 0 && is_new_slowest(other.slowest)) {
    slowest = other.slowest;
    limits = other.limits;
  }
  replayed += other.replayed;
  WorkTotals::merge(other);
  histogram.merge(other.histogram);
  in_graphs += other.in_graphs;
  unsized += other.unsized;
  add_to(bytes, other.bytes);
  add_to(untimed_bytes, other.untimed_bytes);
}

void CallStats::merge(const CallStats& other) {
  time.merge(other.time);
  histogram.merge(other.histogram);
  measured += other.measured;
  category = other.category;
  merge_each(errors, other.errors);
}

void Launched::merge(const Launched& other) {
  kernels += other.kernels;
  copies += other.copies;
  add_to(kernel_ns, other.kernel_ns);
  add_to(copy_ns, other.copy_ns);
  add_to(gpu_ns, other.gpu_ns);
}

void RangeStats::merge(const RangeStats& other) {
  time.merge(other.time);
  unclosed += other.unclosed;
  first_ns = std::min(first_ns, other.first_ns);
  launched.merge(other.launched);
}

void RangeNode::merge(const RangeNode& other) {
  stats.merge(other.stats);
  merge_each(work, other.work);
  merge_each(children, other.children);
}

void DeviceStats::merge(const DeviceStats& other) {
  has_work |= other.has_work;
  add_to(span_ns, other.span_ns);
  add_to(busy_ns, other.busy_ns);
  busy_exact &= other.busy_exact;
  allocations += other.allocations;
  peak_bytes = std::max(peak_bytes, other.peak_bytes);
  peak_exact &= other.peak_exact;
}

bool FailureKey::operator<(const FailureKey& other) const {
  return std::tie(kernel, call, error, shape, api) <
         std::tie(other.kernel, other.call, other.error, other.shape, other.api);
}

void Activity::merge(const Activity& other) {
  merge_each(work, other.work);
  merge_each(calls, other.calls);
  merge_each(ranges, other.ranges);
  merge_each(marks, other.marks);
  range_tree.merge(other.range_tree);
  stacks.merge(other.stacks);
  merge_each(devices, other.devices);
  merge_each(failed_launches, other.failed_launches);
  igt::merge(failure, other.failure);
  merge_each(kernel_counters, other.kernel_counters);
  merge_each(cards, other.cards);
  merge_each(work_energy, other.work_energy);
  merge_each(range_energy, other.range_energy);
  merge_each(kernel_throttling, other.kernel_throttling);
  for (const auto& [label, metrics] : other.range_metrics)
    igt::merge(range_metrics[label], metrics);
}

void Summary::merge(const Summary& other) {
  Activity::merge(other);
  repeats = {};
  job.merge(other.job);
  results.merge(other.results);
  processes.insert(processes.end(), other.processes.begin(), other.processes.end());
  runs.insert(runs.end(), other.runs.begin(), other.runs.end());
  if (facts[fact::kMode] == "trace" && !other.facts[fact::kMode].empty())
    facts.set(fact::kMode, other.facts[fact::kMode]);
  std::set<std::tuple<std::string, std::string, std::string>> known_absences;
  for (const AbsenceOn& each : absences)
    known_absences.emplace(each.device_name, each.metric, each.cause);
  for (const AbsenceOn& each : other.absences) {
    if (known_absences.emplace(each.device_name, each.metric, each.cause).second)
      absences.push_back(each);
  }
  const std::string own_job = facts[fact::kJobId], other_job = other.facts[fact::kJobId];
  if (!own_job.empty() && !other_job.empty() && own_job != other_job)
    facts.set(fact::kMixedJobs, true);
  facts.texts.insert(other.facts.texts.begin(), other.facts.texts.end());
  for (const auto& [name, tally] : other.tallies) {
    const auto [known, is_new] = tallies.emplace(name, tally);
    if (!is_new) add_to(known->second.count, tally.count);
  }
  std::set<std::string> known_notes(notes.begin(), notes.end());
  for (const auto& note : other.notes) {
    if (known_notes.insert(note).second) notes.push_back(note);
  }
  if (cost && other.cost) {
    add_to(cost->cpu_ns, other.cost->cpu_ns);
    cost->peak_memory_bytes = std::max(cost->peak_memory_bytes, other.cost->peak_memory_bytes);
  } else {
    cost.reset();
  }
  files += other.files;
  pauses += other.pauses;
  add_to(paused_ns, other.paused_ns);
}

bool Summary::has_every_kind_of_work() const {
  const auto chosen = facts[fact::kTraceOption];
  return chosen.empty() || std::count(chosen.begin(), chosen.end(), "gpu") > 0;
}

std::string Summary::why_idle_is_unknown() const {
  if (!has_every_kind_of_work()) return "--trace left work out";
  if (facts[fact::kInjectOption]) return "--inject left work out";
  if (!facts[fact::kWhyWorkIsMissing].empty()) return facts[fact::kWhyWorkIsMissing];
  for (const char* loss : {"ring_full", "driver_dropped", "missing_chunks", "bad_chunks"}) {
    const auto tally = tallies.find(loss);
    if (tally != tallies.end() && tally->second.count > 0) return "records were lost";
  }
  if (facts.has_any(fact::kGpuStalledNs)) return "a kernel never finished";
  const bool held_up = facts[fact::kMode] == "inject" || measured_launches() > 0;
  return held_up ? "reading exact counters held the program up" : "";
}

std::string Summary::why_memory_is_unknown() const {
  if (facts[fact::kAttachedPid]) return "igt attached after the program had started";
  if (!facts[fact::kWhyNoPeak].empty()) return facts[fact::kWhyNoPeak];
  if (facts[fact::kPartialDump]) return "only the recent past was kept";
  return pauses > 0 ? "recording was paused" : "";
}

std::optional<uint32_t> Summary::exit_status() const {
  const auto has_one = [](const Run& run) { return run.ended == Run::kEnded; };
  if (runs.empty() || !std::all_of(runs.begin(), runs.end(), has_one)) return std::nullopt;
  const auto failed =
      std::find_if(runs.begin(), runs.end(), [](const Run& run) { return run.exit_status != 0; });
  return failed != runs.end() ? failed->exit_status : 0;
}

int64_t Summary::measured_launches() const {
  int64_t count = 0;
  for (const auto& [key, stats] : work) count += stats.measured.count;
  return count;
}

int64_t Summary::launches() const {
  int64_t count = 0;
  for (const auto& [key, stats] : work) count += stats.calls();
  return count;
}

bool Summary::complete() const { return !has_losses(tallies); }

bool Summary::devices_exact() const {
  return std::all_of(devices.begin(), devices.end(), [](const auto& entry) {
    return entry.second.busy_exact && entry.second.peak_exact;
  });
}

}  // namespace igt
