#include "analysis/power/energy_totals.h"

#include <set>
#include "analysis/summary/device_totals.h"

namespace igt {

const EnergyTotals::Curve& EnergyTotals::curve_of(NameId metric) {
  static const Curve none;
  if (const auto known = curves_.find(metric); known != curves_.end()) return known->second;
  Curve* curve = entry_if_room(curves_, metric);
  if (curve == nullptr) return none;
  const std::string name = catalog_.name(metric);
  for (const GaugeFacts& each : kGauges) {
    if (name == each.name) curve->gauge = each.gauge;
  }
  for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
    if (name == curve_of_cause(cause)) curve->cause = cause;
  }
  return *curve;
}

void EnergyTotals::add(const CurvePoint& point) {
  const Curve& curve = curve_of(point.metric);
  if ((!curve.gauge && !curve.cause) || point.device > kLastDeviceId) return;
  Usage& usage = cards_[point.device].usage;
  const double value = point.value.value();
  if (curve.cause) igt::add_to(usage.throttled_by[*curve.cause].time_ns, point.duration_ns);
  if (!curve.gauge || value < facts_of(*curve.gauge).lowest ||
      value > facts_of(*curve.gauge).highest)
    return;
  auto& peak = usage.peaks[*curve.gauge];
  peak = std::max(value, peak.value_or(value));
  if (curve.gauge == Gauge::kPower) {
    igt::add_to(usage.measured_ns, point.duration_ns);
    usage.energy_j += value * static_cast<double>(point.duration_ns) / 1e9;
  } else if (curve.gauge == Gauge::kSmClock) {
    usage.all.add(point.duration_ns, value);
  } else if (curve.gauge == Gauge::kThrottle) {
    igt::add_to(usage.watched_ns, point.duration_ns);
    if (value != 0) igt::add_to(usage.throttled.time_ns, point.duration_ns);
  }
}

void EnergyTotals::add(const EnergyShare& share) {
  if (share.device > kLastDeviceId || share.kind > WorkKind::kLast) return;
  if (share.idle != 0) {
    cards_[share.device].idle_j += share.joules.value();
    cards_[share.device].idle_ns += static_cast<double>(share.sensed_ns);
    return;
  }
  if (share.kind == WorkKind::kKernel && !wanted_.has(share.name)) return;
  for (Sum* sum :
       {entry_if_room(by_work_, {share.device, share.name, share.kind}),
        share.scope != 0 ? entry_if_room(by_scope_, {share.device, share.scope}) : nullptr}) {
    if (sum == nullptr) continue;
    sum->joules += share.joules.value();
    sum->sensed_ns += static_cast<double>(share.sensed_ns);
    sum->busy_ns += static_cast<double>(share.busy_ns);
    sum->work_ns += static_cast<double>(share.work_ns);
    sum->measured_ns += static_cast<double>(share.measured_ns);
    sum->mixed_ns += static_cast<double>(share.mixed_ns);
  }
}

void EnergyTotals::add(const ClockedLaunches& row) {
  if (!wanted_.has(row.name)) return;
  const ThrottleStats::Launches launches{static_cast<double>(row.launches),
                                         static_cast<double>(row.kernel_ns),
                                         static_cast<double>(row.clocked_ns), row.mhz_ns.value()};
  in_this_run_[row.name].merge(launches);
  ThrottleStats* stats = entry_if_room(shapes_, {row.device, row.name, row.shape});
  if (stats == nullptr) return;
  if (row.state == ClockedLaunches::kFree) stats->free.merge(launches);
  if (row.state == ClockedLaunches::kThrottled) stats->throttled.merge(launches);
  stats->causes |= row.causes;
}

void EnergyTotals::add_this_run(std::map<uint32_t, ClockSpread>& spreads) const {
  for (const auto& [name, run] : in_this_run_) {
    if (run.time_ns <= 0 || run.clocked_ns <= 0) continue;
    const double mhz = run.mhz_ns / run.clocked_ns;
    if (mhz >= 1 && mhz <= facts_of(Gauge::kSmClock).highest) spreads[name].add(run.time_ns, mhz);
  }
}

void EnergyTotals::end_run(bool is_repeat) {
  if (is_repeat) add_this_run(spreads_);
  in_this_run_.clear();
}

std::map<std::string, ClockSpread> EnergyTotals::clocks_by_run(bool is_repeat) const {
  auto spreads = spreads_;
  if (is_repeat) add_this_run(spreads);
  std::map<std::string, ClockSpread> named;
  for (const auto& [name, spread] : spreads) named[catalog_.name(name)] = spread;
  return named;
}

// A reading holds the idle power of all its length, and the work is charged that of its own time.
EnergyStats EnergyTotals::stats_of(DeviceId device, const Sum& sum) const {
  EnergyStats stats{0, 0, true, sum.busy_ns, sum.work_ns, sum.measured_ns, sum.mixed_ns};
  if (sum.sensed_ns <= 0) return stats;
  const auto card = cards_.find(device);
  const auto idle_w = card != cards_.end() ? card->second.idle_w() : std::nullopt;
  stats.knows_idle = idle_w.has_value();
  if (!idle_w) {
    stats.total_j = sum.joules * sum.busy_ns / sum.sensed_ns;
    return stats;
  }
  const double above_j = sum.joules - *idle_w * sum.sensed_ns / 1e9;
  stats.total_j = above_j > 0 ? above_j + *idle_w * sum.busy_ns / 1e9
                              : sum.joules * sum.busy_ns / sum.sensed_ns;
  stats.idle_j = stats.total_j - std::max(0.0, above_j);
  return stats;
}

void EnergyTotals::add(const Rows& rows) {
  for_each_row<CurvePoint>(rows, [&](const CurvePoint& row) { add(row); });
  for_each_row<EnergyShare>(rows, [&](const EnergyShare& row) { add(row); });
  for_each_row<ClockedLaunches>(rows, [&](const ClockedLaunches& row) { add(row); });
}

void EnergyTotals::add_to(Summary& summary, NameCopies& name_of, bool is_repeat) const {
  summary.repeats.kernel_clocks = clocks_by_run(is_repeat);
  for (auto [id, card] : cards_) {
    const Device* known = catalog_.find_device(id);
    const Device device =
        known != nullptr ? *known : Device{id, Api::kNone, "(unknown device)", ""};
    Usage& usage = card.usage;
    usage.duration_ns = std::max({usage.measured_ns, usage.watched_ns, usage.all.time_ns});
    card.covers = catalog_.fact(fact::kPowerCovers.of(id)).substr(0, kDeviceTextLimit);
    const auto basis = catalog_.fact(fact::kPowerBasis.of(id)).value_or(0);
    usage.basis = static_cast<PowerBasis>(std::min<size_t>(basis, kPowerBasisCount - 1));
    summary.cards[device_key(catalog_, id)].merge(card);
  }
  for (const auto& [key, sum] : by_work_) {
    const auto& [device, name, kind] = key;
    summary.work_energy[{kind, Direction::kNone, name_of(name)}].merge(stats_of(device, sum));
  }

  std::map<std::pair<uint32_t, uint32_t>, EnergyStats> ranges;  // by name and domain
  for (const auto& [key, sum] : by_scope_) {
    std::set<std::pair<uint32_t, uint32_t>> credited;  // once for a range inside its namesake
    for (const Scope* step : catalog_.path(key.second)) {
      const std::pair label(step->name, step->domain);
      EnergyStats* stats = credited.insert(label).second ? entry_if_room(ranges, label) : nullptr;
      if (stats != nullptr) stats->merge(stats_of(key.first, sum));
    }
  }
  for (const auto& [label, stats] : ranges) {
    summary.range_energy[{name_of(label.first), name_of(label.second)}].merge(stats);
  }

  std::map<uint32_t, ThrottleStats> kernels;
  for (auto [key, stats] : shapes_) {
    if (stats.free.count > 0) {
      stats.compared_ns = stats.throttled.time_ns;
      stats.unthrottled_ns = stats.throttled.count * stats.free.time_ns / stats.free.count;
    }
    kernels[std::get<1>(key)].merge(stats);
  }
  for (const auto& [name, stats] : kernels) summary.kernel_throttling[name_of(name)].merge(stats);
}

}  // namespace igt
