#include "analysis/summary/run_totals.h"

#include <set>
#include <utility>

#include "format/gpu_errors.h"

namespace igt {
namespace {

constexpr size_t kEntryCap = 1 << 18;
constexpr size_t kFailureCap = 200;
constexpr size_t kErrorCap = 1 << 14;
constexpr size_t kHistogramByteCap = 256 << 20;

uint64_t pair_key(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }
uint32_t high_of(uint64_t key) { return static_cast<uint32_t>(key >> 32); }
uint32_t low_of(uint64_t key) { return static_cast<uint32_t>(key); }

template <class Map>
typename Map::mapped_type& entry_or(Map& map, typename Map::key_type key,
                                    typename Map::key_type overflow) {
  const auto known = map.find(key);
  return known != map.end() ? known->second : map[map.size() < kEntryCap ? key : overflow];
}

// Consecutive rows usually share a key, so most lookups are skipped.
template <class Map>
class LastEntry {
 public:
  LastEntry(Map& map, uint32_t overflow) : map_(map), overflow_(overflow) {}
  typename Map::mapped_type& operator[](uint32_t key) {
    if (entry_ == nullptr || key != key_) entry_ = &entry_or(map_, key_ = key, overflow_);
    return *entry_;
  }

 private:
  Map& map_;
  uint32_t overflow_;
  uint32_t key_ = 0;
  typename Map::mapped_type* entry_ = nullptr;
};

void add_time(WorkTotals& totals, const Work& work) {
  if (work.timed()) {
    (work.measured() ? totals.measured : totals.time).add(work.duration_ns);
  } else {
    ++totals.untimed;
  }
}

void add_instance(RangeStats& stats, const Range& range) {
  stats.time.add(range.duration_ns);
  stats.first_ns = std::min(stats.first_ns, range.start_ns);
  if ((range.flags & Range::kUnclosed) != 0) ++stats.unclosed;
}

}  // namespace

RunTotals::RunTotals(const Catalog& catalog, const SummaryOptions& options)
    : catalog_(catalog),
      options_(options),
      devices_(catalog),
      spare_histogram_bytes_(kHistogramByteCap) {}

void RunTotals::add(const Rows& rows) {
  if (const auto* works = std::get_if<std::vector<Work>>(&rows)) add_all(*works);
  if (const auto* calls = std::get_if<std::vector<Call>>(&rows)) add_all(*calls);
  for_each_row<Range>(rows, [&](const Range& range) { add(range); });
  for_each_row<FailedLaunch>(rows, [&](const FailedLaunch& launch) { add(launch); });
  for_each_row<MemoryEvent>(rows, [&](const MemoryEvent& event) { devices_.add(event); });
  for_each_row<HostSample>(rows, [&](const HostSample& sample) { stacks_.add(sample); });
}

void RunTotals::end_run(bool is_repeat) {
  std::exchange(devices_, DeviceTotals(catalog_)).add_to(earlier_devices_);
  if (is_repeat) add_this_run_to(repeats_);
  for (const uint32_t index : std::exchange(in_this_run_, {})) {
    work_[index].earlier_runs_ns = total_ns_of(work_[index].stats);
    work_[index].in_this_run = false;
  }
}

void RunTotals::add_this_run_to(std::map<std::string, Durations>& repeats) const {
  std::map<std::string, int64_t> times;  // several symbols can read alike
  for (const uint32_t index : in_this_run_) {
    const WorkEntry& entry = work_[index];
    if (entry.kind != WorkKind::kKernel) continue;
    igt::add_to(times[catalog_.name(entry.name)], total_ns_of(entry.stats) - entry.earlier_runs_ns);
  }
  for (const auto& [name, time_ns] : times) repeats[name].add(time_ns);
}

inline uint32_t RunTotals::work_index(const Work& work) {
  // Directions from a later release share the entry of none, so a name has only a few.
  const Direction direction =
      work.direction <= Direction::kLast ? work.direction : Direction::kNone;
  if (work.name < last_work_by_name_.size()) {
    const LastWork& last = last_work_by_name_[work.name];
    if (last.index != kNoWork && last.kind == work.kind && last.direction == direction) {
      return last.index;
    }
  }
  return find_or_add_work(work, direction);
}

uint32_t RunTotals::find_or_add_work(const Work& work, Direction direction) {
  const auto key_of = [&](NameId name) {
    return pair_key(name, static_cast<uint32_t>(work.kind) << 8 | static_cast<uint32_t>(direction));
  };
  const bool fits = work_.size() < kEntryCap || work_indices_.count(key_of(work.name)) != 0;
  const uint32_t name = fits && work.name < kIdLimit ? work.name : kOtherName;
  const auto [entry, is_new] = work_indices_.emplace(key_of(name), work_.size());
  if (is_new) {
    const bool wanted = work.kind != WorkKind::kKernel || options_.wants(catalog_.name(name));
    work_.push_back({name, work.kind, direction, wanted, false, 0, {}});
  }
  if (name >= last_work_by_name_.size()) last_work_by_name_.resize(name + 1);
  last_work_by_name_[name] = {entry->second, work.kind, direction};
  return entry->second;
}

// Thousands of kernels do not fit in the processor's cache, and waiting for each one's entry, then
// for its histogram, would take most of the time of a summary.
[[gnu::always_inline]] inline void RunTotals::prefetch(const std::vector<Work>& batch,
                                                       size_t position) const {
  constexpr size_t kAhead = 8;
  if (position + 2 * kAhead >= batch.size()) return;
  if (const uint32_t far = batch_indices_[position + 2 * kAhead]; far != kNoWork) {
    const auto* end = reinterpret_cast<const char*>(&work_[far].stats.slowest);
    for (const auto* line = reinterpret_cast<const char*>(&work_[far]); line < end; line += 64) {
      __builtin_prefetch(line, 1);
    }
  }
  if (const uint32_t near = batch_indices_[position + kAhead]; near != kNoWork) {
    work_[near].stats.histogram.prefetch(batch[position + kAhead].duration_ns);
  }
}

void RunTotals::add_all(const std::vector<Work>& batch) {
  batch_indices_.clear();
  for (const Work& work : batch) {
    const bool known = work.kind <= WorkKind::kLast;  // or else from a later release
    if (known) devices_.add(work);
    if (!work.timed()) failure_.add_untimed(work);
    batch_indices_.push_back(known ? work_index(work) : kNoWork);
  }
  LastEntry scopes(scopes_, 0);
  LastEntry processes(by_process_, 0);
  for (size_t i = 0; i < batch.size(); ++i) {
    prefetch(batch, i);
    const Work& work = batch[i];
    const uint32_t index = batch_indices_[i];
    if (index == kNoWork || !work_[index].wanted) continue;

    WorkEntry& entry = work_[index];
    WorkStats& stats = entry.stats;
    if (stats.is_new_slowest(work)) stats.slowest = work;
    if (!work.timed()) {
      ++stats.untimed;
      igt::add_to(stats.untimed_bytes, work.bytes);
    } else if (work.measured()) {
      stats.measured.add(work.duration_ns);
      stats.replayed += (work.flags & Work::kReplayed) != 0 ? 1 : 0;
    } else {
      stats.time.add(work.duration_ns);
      stats.histogram.add(work.duration_ns, spare_histogram_bytes_);
    }
    igt::add_to(stats.bytes, work.bytes);
    stats.unsized += work.kind != WorkKind::kKernel && !work.sized() ? 1 : 0;
    stats.in_graphs += work.graph != 0 ? 1 : 0;
    if (!std::exchange(entry.in_this_run, true)) in_this_run_.push_back(index);
    processes[work.process].add(work);
    scopes[work.scope].launched.add(work);
    if (work.stack != 0) stacks_.add(work);
    if (options_.range_tree) {
      add_time(entry_or(scoped_work_, pair_key(work.scope, index), pair_key(0, index)), work);
    }
  }
}

void RunTotals::add_all(const std::vector<Call>& batch) {
  LastEntry calls(calls_, kOtherName);
  for (const Call& call : batch) {
    CallEntry& entry = calls[call.name];
    if (call.measured != 0) {
      ++entry.stats.measured;
    } else {
      entry.stats.time.add(call.duration_ns);
      entry.stats.histogram.add(call.duration_ns, spare_histogram_bytes_);
    }
    entry.stats.category = call.category;
    if (call.error == 0) continue;
    failure_.add_failed(call);
    const bool fits = error_entries_ < kErrorCap || entry.errors.count(call.error) != 0;
    if (++entry.errors[fits ? call.error : kOtherName] == 1) ++error_entries_;
  }
}

void RunTotals::add(const Range& range) {
  const uint64_t key = pair_key(range.name, range.domain);
  if ((range.flags & Range::kMark) != 0) {
    ++entry_or(marks_, key, pair_key(kOtherName, 0));
    return;
  }
  add_instance(entry_or(ranges_, key, pair_key(kOtherName, 0)), range);
  // Deep in a recursion, a range shares the scope of another.
  const Scope* scope = options_.range_tree ? catalog_.find_scope(range.scope) : nullptr;
  if (scope != nullptr && pair_key(scope->name, scope->domain) == key) {
    add_instance(entry_or(scopes_, range.scope, 0), range);
  }
}

bool RunTotals::FailureOrder::operator()(const FailedLaunch& a, const FailedLaunch& b) const {
  return std::tie(a.name, a.call, a.error, a.api, a.shape) <
         std::tie(b.name, b.call, b.error, b.api, b.shape);
}

void RunTotals::add(const FailedLaunch& launch) {
  // Such an error is an earlier kernel's, and nothing is wrong with this launch.
  if (stopping_error(catalog_.name(launch.error)) != nullptr) return;
  FailedLaunch other;
  other.name = kOtherName;
  const bool fits = failed_launches_.size() < kFailureCap || failed_launches_.count(launch) != 0;
  ++failed_launches_[fits ? launch : other];
}

void RunTotals::add_ranges_to(Activity& activity, NameCopies& names) const {
  auto ranges = ranges_;
  std::unordered_map<uint32_t, RangeNode*> nodes{{0, &activity.range_tree}};
  const auto node_of = [&](ScopeId scope) -> RangeNode& {
    RangeNode* node = &activity.range_tree;
    for (const Scope* step : catalog_.path(scope)) {
      RangeNode*& child = nodes[step->id];
      if (child == nullptr) child = &node->children[names.label(step->name, step->domain)];
      node = child;
    }
    return *node;
  };

  for (const auto& [scope, own] : scopes_) {
    const auto path = catalog_.path(scope);
    std::set<uint64_t> credited;  // a range inside its namesake must not count the work twice
    for (const Scope* step : path) {
      const uint64_t key = pair_key(step->name, step->domain);
      if (credited.insert(key).second) ranges[key].launched.merge(own.launched);
    }
    if (!options_.range_tree) continue;
    node_of(scope).stats.merge(own);
    for (size_t i = 0; i + 1 < path.size(); ++i)
      nodes[path[i]->id]->stats.launched.merge(own.launched);
  }
  for (const auto& [key, totals] : scoped_work_) {
    node_of(high_of(key)).work[work_[low_of(key)].key(names)].merge(totals);
  }
  for (const auto& [key, stats] : ranges) {
    activity.ranges[names.label(high_of(key), low_of(key))].merge(stats);
  }
  for (const auto& [key, count] : marks_) {
    activity.marks[names.label(high_of(key), low_of(key))] += count;
  }
}

void RunTotals::add_to(Summary& summary, NameCopies& names, bool is_repeat) const {
  Activity& activity = summary;
  for (const WorkEntry& entry : work_) {
    if (!entry.wanted) continue;
    WorkStats& stats = activity.work[entry.key(names)];
    stats.merge(entry.stats);
    if (const Device* device = catalog_.find_device(stats.slowest.device))
      stats.limits = device->limits;
  }
  for (const auto& [name, entry] : calls_) {
    CallStats& stats = activity.calls[names(name)];
    stats.merge(entry.stats);
    for (const auto& [error, count] : entry.errors) stats.errors[names(error)] += count;
  }
  add_ranges_to(activity, names);
  for (const auto& [launch, count] : failed_launches_) {
    activity.failed_launches[{names(launch.name), names(launch.call), names(launch.error),
                              launch.shape, launch.api}] += count;
  }
  stacks_.add_to(activity.stacks, std::ref(names));
  activity.failure = failure_.result();
  activity.devices = earlier_devices_;
  devices_.add_to(activity.devices);
  summary.repeats.kernel_totals = repeats_;
  if (is_repeat) add_this_run_to(summary.repeats.kernel_totals);
  for (const auto& [id, process] : catalog_.processes()) {
    const auto launched = by_process_.find(id);
    summary.processes.push_back(
        {process, launched != by_process_.end() ? launched->second : Launched{}});
  }
}

}  // namespace igt
