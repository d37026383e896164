#include "record/power/meter.h"

#include <fmt/core.h>

#include <utility>

#include "base/clock.h"

namespace igt {
namespace {

constexpr int64_t kLateNs = 500 * kMillisecond;  // a busy machine can hold a reading up this long
constexpr size_t kFaultCap = 50;

bool is_possible(Gauge gauge, double value) {
  return value >= facts_of(gauge).lowest && value <= facts_of(gauge).highest;
}

void raise_to(std::optional<double>& peak, double value) {
  peak = std::max(value, peak.value_or(value));
}

}  // namespace

Meter::Meter(const SensorFacts& facts, int64_t start_ns, int64_t step_ns)
    : label_(facts.label()),
      start_ns_(start_ns),
      reach_ns_(step_ns + kLateNs),
      read_ns_(start_ns),
      powered_ns_(start_ns) {
  sample_.start_ns = start_ns;
}

void Meter::drop_impossible_values(SensorReading& reading) {
  const auto refuse = [&](const GaugeFacts& each) {
    reading.faults.push_back(fmt::format("it gave an impossible {}", each.words));
  };
  for (const GaugeFacts& each : kGauges) {
    auto& value = reading.gauges[each.gauge];
    if (!value || is_possible(each.gauge, *value)) continue;
    value.reset();
    refuse(each);
  }
  if (!reading.steps) return;
  auto& steps = *reading.steps;
  const auto end = std::remove_if(steps.begin(), steps.end(), [](const PowerStep& step) {
    return !is_possible(Gauge::kPower, step.watts);
  });
  if (end != steps.end()) refuse(facts_of(Gauge::kPower));
  steps.erase(end, steps.end());
}

void Meter::add_step(PowerStep step, PowerBasis basis) {
  step.start_ns = std::max(step.start_ns, powered_ns_);
  if (step.length_ns() <= 0) return;
  powered_ns_ = step.end_ns;
  sample_.usage.measured_ns += step.length_ns();
  basis_ns_[static_cast<size_t>(basis)] += step.length_ns();
  sample_.usage.energy_j += step.joules();
  raise_to(sample_.usage.peaks[Gauge::kPower], step.watts);
  raise_to(sample_.row.peak_w, step.watts);
  sample_.steps.push_back(step);
}

void Meter::add_state(int64_t length_ns, const Gauges& gauges) {
  Usage& usage = sample_.usage;
  for (const GaugeFacts& each : kGauges) {
    const auto& value = gauges[each.gauge];
    if (value && each.gauge != Gauge::kPower) raise_to(usage.peaks[each.gauge], *value);
  }
  const auto& mhz = gauges[Gauge::kSmClock];
  usage.all.add(length_ns, mhz);
  const auto causes = gauges.causes();
  if (!causes) return;
  usage.watched_ns += length_ns;
  causes_ |= *causes;
  if (*causes != 0) usage.throttled.add(length_ns, mhz);
  for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
    if (has_cause(*causes, cause)) usage.throttled_by[cause].add(length_ns, mhz);
  }
}

void Meter::add(int64_t time_ns, SensorReading reading, bool last,
                std::vector<std::string>& warnings) {
  drop_impossible_values(reading);
  const int64_t from_ns = std::max(std::exchange(read_ns_, time_ns), time_ns - reach_ns_);
  const auto& watts = reading.gauges[Gauge::kPower];
  if (reading.steps) {
    for (const PowerStep& step : *reading.steps) add_step(step, reading.basis);
    if (!watts && !last && reading.faults.empty() && time_ns - powered_ns_ > time_ns - from_ns) {
      reading.faults.emplace_back(
          "its energy counter stands still, or changes less often than it is read");
    }
  }
  // A history ends a few milliseconds ago, and the last reading must reach the end.
  if (watts && (!reading.steps || last)) add_step({from_ns, time_ns, *watts}, reading.basis);
  add_state(time_ns - from_ns, reading.gauges);
  sample_.row.gauges = reading.gauges;

  has_gap_ |= !reading.faults.empty();
  for (const std::string& fault : reading.faults) {
    if (faults_.size() >= kFaultCap || !faults_.insert(fault).second) continue;
    warnings.push_back(fmt::format("{} has a gap at {:.1f} s: {}", label_,
                                   static_cast<double>(time_ns - start_ns_) / 1e9, fault));
  }
}

PowerSample Meter::take_sample() {
  Usage& usage = sample_.usage;
  SampleRow& row = sample_.row;
  sample_.end_ns = read_ns_;
  row.t_ns = usage.duration_ns = read_ns_ - start_ns_;
  ++usage.samples;
  usage.samples_with_gaps += std::exchange(has_gap_, false) ? 1 : 0;
  for (size_t basis = 0; basis < kPowerBasisCount; ++basis) {
    if (basis_ns_[basis] > usage.measured_ns / 100) usage.basis = static_cast<PowerBasis>(basis);
  }

  double watt_ns = 0, length_ns = 0;
  for (const PowerStep& step : sample_.steps) {
    watt_ns += step.watts * static_cast<double>(step.length_ns());
    length_ns += static_cast<double>(step.length_ns());
  }
  auto& watts = row.gauges[Gauge::kPower];
  if (length_ns > 0) watts = watt_ns / length_ns;
  if (!row.peak_w) row.peak_w = watts;
  if (watts && usage.measured_ns > 0) row.energy_j = usage.energy_j;
  if (row.gauges.causes() || causes_ != 0) row.gauges[Gauge::kThrottle] = std::exchange(causes_, 0);

  PowerSample next;
  next.start_ns = read_ns_;
  next.usage = usage;
  return std::exchange(sample_, std::move(next));
}

}  // namespace igt
