#include "analysis/power/energy_stats.h"

#include <cmath>

#include "base/saturate.h"

namespace igt {
namespace {

void merge_time(ClockedTime& into, const ClockedTime& from) {
  add_to(into.time_ns, from.time_ns);
  into.clocked_ns += from.clocked_ns;
  into.mhz_ns += from.mhz_ns;
  if (!into.lowest_mhz || (from.lowest_mhz && from.lowest_mhz < into.lowest_mhz))
    into.lowest_mhz = from.lowest_mhz;
}

}  // namespace

void CardStats::merge(const CardStats& other) {
  add_to(usage.duration_ns, other.usage.duration_ns);
  add_to(usage.measured_ns, other.usage.measured_ns);
  add_to(usage.watched_ns, other.usage.watched_ns);
  usage.energy_j += other.usage.energy_j;
  usage.basis = std::max(usage.basis, other.usage.basis);
  for (const GaugeFacts& each : kGauges) {
    usage.peaks[each.gauge] = std::max(usage.peaks[each.gauge], other.usage.peaks[each.gauge]);
  }
  merge_time(usage.all, other.usage.all);
  merge_time(usage.throttled, other.usage.throttled);
  for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
    merge_time(usage.throttled_by[cause], other.usage.throttled_by[cause]);
  }
  if (covers.empty()) covers = other.covers;
  idle_j += other.idle_j;
  idle_ns += other.idle_ns;
}

void EnergyStats::merge(const EnergyStats& other) {
  total_j += other.total_j;
  idle_j += other.idle_j;
  knows_idle &= other.knows_idle;
  busy_ns += other.busy_ns;
  work_ns += other.work_ns;
  measured_ns += other.measured_ns;
  mixed_ns += other.mixed_ns;
}

void ThrottleStats::Launches::merge(const Launches& other) {
  count += other.count;
  time_ns += other.time_ns;
  clocked_ns += other.clocked_ns;
  mhz_ns += other.mhz_ns;
}

void ThrottleStats::merge(const ThrottleStats& other) {
  free.merge(other.free);
  throttled.merge(other.throttled);
  causes |= other.causes;
  compared_ns += other.compared_ns;
  unthrottled_ns += other.unthrottled_ns;
}

void ClockSpread::add(double time_ns, double mhz) {
  lowest_mhz = runs == 0 ? mhz : std::min(lowest_mhz, mhz);
  highest_mhz = std::max(highest_mhz, mhz);
  const auto count = static_cast<double>(++runs);
  const double time = std::log(time_ns), period = -std::log(mhz);
  const double time_off = time - mean_time_, period_off = period - mean_period_;
  mean_time_ += time_off / count;
  mean_period_ += period_off / count;
  time_squares_ += time_off * (time - mean_time_);
  period_squares_ += period_off * (period - mean_period_);
  products_ += time_off * (period - mean_period_);
}

double ClockSpread::explained() const {
  if (time_squares_ <= 0 || period_squares_ <= 0) return 0;
  const double slope = std::clamp(products_ / period_squares_, 0.0, 1.0);
  return std::clamp(slope * (2 * products_ - slope * period_squares_) / time_squares_, 0.0, 1.0);
}

}  // namespace igt
