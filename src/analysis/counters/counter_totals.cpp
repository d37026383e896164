#include "analysis/counters/counter_totals.h"

#include <set>

namespace igt {
namespace {

constexpr double kLaunchesInAStretch = 5;

}  // namespace

void CounterTotals::add(const Reading& reading) {
  if (!wanted_.has(reading.kernel)) return;
  for (Entry* entry :
       {entry_if_room(by_kernel_, {reading.kernel, reading.metric}),
        reading.scope != 0 ? entry_if_room(by_scope_, {reading.scope, reading.metric}) : nullptr}) {
    if (entry == nullptr) continue;
    entry->stats.add(reading);
    entry->unit = reading.unit;
  }
  follow_stretches(reading);
}

void CounterTotals::follow_stretches(const Reading& reading) {
  if ((reading.flags & Reading::kSampled) == 0 || catalog_.runs().size() != 1) return;
  const int64_t start_ns = reading.start_ns - catalog_.runs().begin()->second.start_ns;
  const int64_t end_ns = start_ns + reading.duration_ns;
  const double launches = reading.launches.value();
  const double launch_ns =
      launches >= kLaunchesInAStretch ? reading.kernel_ns.value() / launches : 0;
  if (start_ns >= 0)
    stretches_[reading.kernel].merge({launch_ns, start_ns, end_ns, start_ns, end_ns});
}

void CounterTotals::add(const Stall& stall) {
  if (!wanted_.has(stall.function)) return;
  const auto key = std::tuple(stall.function, stall.file, stall.line, stall.offset, stall.reason);
  if (int64_t* samples = entry_if_room(stalls_, key)) igt::add_to(*samples, stall.samples);
}

void CounterTotals::add(const Rows& rows) {
  for_each_row<Reading>(rows, [&](const Reading& row) { add(row); });
  for_each_row<Stall>(rows, [&](const Stall& row) { add(row); });
}

void CounterTotals::add_to(Summary& summary, NameCopies& name_of, bool /*is_repeat*/) const {
  std::map<uint32_t, KernelCounters*> kernels;
  const auto kernel = [&](uint32_t id) -> KernelCounters& {
    KernelCounters*& known = kernels[id];
    if (known == nullptr) known = &summary.kernel_counters[name_of(id)];
    return *known;
  };
  const auto add_entry = [&](Metrics& metrics, NameId metric, const Entry& entry) {
    MetricStats& stats = metrics[name_of(metric)];
    stats.merge(entry.stats);
    stats.unit = name_of(entry.unit);
  };
  for (const auto& [key, entry] : by_kernel_)
    add_entry(kernel(key.first).metrics, key.second, entry);
  for (const auto& [id, stretch] : stretches_) kernel(id).slow_stretch.merge(stretch);
  for (const auto& [key, samples] : stalls_) {
    const auto& [function, file, line, offset, reason] = key;
    igt::add_to(kernel(function).stalls[{name_of(file), line, offset}][name_of(reason)], samples);
  }

  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, Entry> by_range;  // name, domain and metric
  for (const auto& [key, entry] : by_scope_) {
    std::set<std::pair<uint32_t, uint32_t>> credited;  // once for a range inside its namesake
    for (const Scope* step : catalog_.path(key.first)) {
      if (!credited.emplace(step->name, step->domain).second) continue;
      Entry* sum = entry_if_room(by_range, {step->name, step->domain, key.second});
      if (sum == nullptr) continue;
      sum->stats.merge(entry.stats);
      sum->unit = entry.unit;
    }
  }
  for (const auto& [key, entry] : by_range) {
    const auto& [name, domain, metric] = key;
    add_entry(summary.range_metrics[{name_of(name), name_of(domain)}], metric, entry);
  }
}

}  // namespace igt
