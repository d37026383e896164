#include "analysis/power/card_tables.h"

#include <fmt/core.h>

#include "analysis/summary/summary_tables.h"
#include "base/clock.h"
#include "base/units.h"

namespace igt {
namespace {

constexpr double kAgreement = 0.03;

// A counter moves in steps, so each end of it is good only to one.
bool counter_is_precise(const Card& card) {
  constexpr int64_t kStepsNeeded = 100;
  const int64_t step_ns =
      card.facts.resolution_ns > 0 ? card.facts.resolution_ns : 100 * kMillisecond;
  return card.counted.energy_j > 0.0 && card.usage.duration_ns >= kStepsNeeded * step_ns;
}

bool has_gaps(const Usage& usage) {
  const int64_t missing_ns = usage.duration_ns - usage.measured_ns;
  return missing_ns > 50 * kMillisecond && missing_ns > usage.duration_ns / 100;
}

std::optional<double> integrated_energy(const Card& card) {
  return card.usage.measured_ns > 0 ? std::optional(card.usage.energy_j) : std::nullopt;
}

std::optional<double> mean_power(const Card& card) {
  const auto joules = energy_of(card);
  const int64_t time_ns =
      counter_is_precise(card) ? card.usage.duration_ns : card.usage.measured_ns;
  return joules ? std::optional(*joules * 1e9 / static_cast<double>(time_ns)) : std::nullopt;
}

// Null where single readings, and so the peak, are true means.
const char* why_readings_are_estimates(const Card& card) {
  constexpr std::array<const char*, kPowerBasisCount> kReasons{
      nullptr, "it keeps no history of power, and its energy counter moves only every 100 ms",
      "it gives only the mean power of the last second, which lags behind the load",
      "it gives only the power of single moments, which a periodic load can mislead"};
  return kReasons[static_cast<size_t>(card.usage.basis)];
}

// Null where the energy and the mean power are measured.
const char* why_energy_is_an_estimate(const Card& card) {
  constexpr int64_t kLongEnoughNs = 3 * kSecond;  // one step of the counter is then about 3%
  const bool adds_up =
      card.usage.basis == PowerBasis::kCoarseCounter && card.usage.measured_ns >= kLongEnoughNs;
  return adds_up || counter_is_precise(card) ? nullptr : why_readings_are_estimates(card);
}

Value estimates_of(const Card& card) {
  Object reasons;
  if (const char* reason = why_energy_is_an_estimate(card))
    reasons = {{"energy_j", reason}, {"mean_power_w", reason}};
  if (const char* reason = why_readings_are_estimates(card))
    reasons.emplace_back("peak_power_w", reason);
  return value_if(!reasons.empty(), reasons);
}

struct Throttling {
  const Card* card;
  size_t cause;

  const ClockedTime& sampled() const { return card->usage.throttled_by[cause]; }
  bool is_counted() const { return card->counted.throttled_ns[cause].has_value(); }
  int64_t time_ns() const {
    return std::min(card->counted.throttled_ns[cause].value_or(sampled().time_ns),
                    card->usage.duration_ns);
  }
};

std::vector<Throttling> throttling_of(const Card& card) {
  std::vector<Throttling> causes;
  for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
    if (Throttling{&card, cause}.time_ns() > 0) causes.push_back({&card, cause});
  }
  return causes;
}

// Causes overlap, so samples give the time under any, within what the times of each allow.
std::optional<int64_t> throttled_ns(const Card& card) {
  int64_t longest_ns = 0, sum_ns = 0;
  for (const Throttling& each : throttling_of(card)) {
    longest_ns = std::max(longest_ns, each.time_ns());
    add_to(sum_ns, each.time_ns());
  }
  if (card.usage.watched_ns == 0 && sum_ns == 0) return std::nullopt;
  return std::clamp(card.usage.throttled.time_ns, longest_ns, sum_ns);
}

Value whole_mhz(std::optional<double> mhz) { return mhz ? Value(std::llround(*mhz)) : Value(); }

Fields<Throttling> throttling_fields() {
  using Row = const Throttling&;
  return {{{"cause", "Cause", Style::kText}, [](Row row) { return kCauseNames[row.cause]; }},
          {{"time_ns", "Time", Style::kDuration}, [](Row row) { return row.time_ns(); }},
          {{"time_pct", "Time(%)", Style::kPercent},
           [](Row row) { return percent_of(row.time_ns(), row.card->usage.duration_ns); }},
          {{"mean_sm_clock_mhz", "Mean clock", Style::kClock},
           [](Row row) { return whole_mhz(row.sampled().mean_mhz()); }},
          {{"min_sm_clock_mhz", "Lowest", Style::kClock},
           [](Row row) { return whole_mhz(row.sampled().lowest_mhz); }},
          {{"", "Top clock", Style::kClock, true},
           [](Row row) { return whole_mhz(row.card->facts.max_sm_clock_mhz); }},
          {{"method", "Method", Style::kText, true},
           [](Row row) { return row.is_counted() ? "exact" : "sampled"; }}};
}

Value throttling_list(const Card& card) {
  Array list;
  for (const Throttling& each : throttling_of(card)) {
    Object object;
    for (const auto& field : throttling_fields())
      object.emplace_back(field.column.key, field.get(each));
    list.emplace_back(std::move(object));
  }
  return value_if(throttled_ns(card).has_value(), list);
}

}  // namespace

Value sensor_value(std::optional<double> value) {
  if (!value) return {};
  const double rounded = std::round(*value * 1e3) / 1e3;
  const bool whole = rounded == std::round(rounded) && std::abs(rounded) < 0x1p62;
  return whole ? Value(std::llround(rounded)) : Value(rounded);
}

std::optional<double> energy_of(const Card& card) {
  return counter_is_precise(card) ? card.counted.energy_j : integrated_energy(card);
}

Fields<Card> usage_fields() {
  using Row = const Card&;
  const auto peak = [](Gauge gauge) {
    return [gauge](Row row) { return sensor_value(row.usage.peaks[gauge]); };
  };
  const auto source = [](Row row) {
    return value_if(energy_of(row).has_value(), counter_is_precise(row) ? "counter" : "integrated");
  };
  return {
      {{"energy_j", "Energy", Style::kEnergy},
       [](Row row) { return sensor_value(energy_of(row)); }},
      {{"energy_source", "From", Style::kText}, source},
      {{"estimated", ""}, estimates_of},
      {{"integrated_energy_j", ""}, [](Row row) { return sensor_value(integrated_energy(row)); }},
      {{"counter_energy_j", ""},
       [](Row row) {
         return value_if(row.counted.energy_j > 0.0, sensor_value(row.counted.energy_j));
       }},
      {{"power_of", ""}, [](Row row) { return unless_empty(row.facts.covers); }},
      {{"duration_ns", ""}, [](Row row) { return row.usage.duration_ns; }},
      {{"measured_ns", ""}, [](Row row) { return row.usage.measured_ns; }},
      {{"mean_power_w", "Mean", Style::kPower},
       [](Row row) { return sensor_value(mean_power(row)); }},
      {{"peak_power_w", "Peak", Style::kPower}, peak(Gauge::kPower)},
      {{"idle_power_w", "Idle", Style::kPower}, [](Row row) { return sensor_value(row.idle_w); }},
      {{"power_limit_w", "Limit", Style::kPower, true}, peak(Gauge::kPowerLimit)},
      {{"peak_temperature_c", "Hottest", Style::kTemperature, true}, peak(Gauge::kTemperature)},
      {{"peak_memory_temperature_c", ""}, peak(Gauge::kMemoryTemperature)},
      {{"mean_sm_clock_mhz", "Clock", Style::kClock, true},
       [](Row row) { return whole_mhz(row.usage.all.mean_mhz()); }},
      {{"throttled_ns", "Throttled", Style::kDuration}, throttled_ns},
      {{"throttling", "", Style::kText, false, true}, throttling_list}};
}

Table throttle_table(const std::vector<Card>& cards, const char* index_heading) {
  const Fields<Throttling> which{{{"", index_heading}, [](const Throttling& row) {
                                    return row.card->label.empty() ? Value(row.card->facts.index)
                                                                   : Value(row.card->label);
                                  }}};
  return make_streamed_table("", "Throttling", which + throttling_fields(),
                             [cards](const auto& visit) {
                               for (const Card& card : cards) {
                                 for (const Throttling& each : throttling_of(card)) visit(each);
                               }
                             });
}

std::vector<std::string> energy_warnings(const Card& card, const std::string& label) {
  const Usage& usage = card.usage;
  std::vector<std::string> warnings;
  if (usage.measured_ns == 0) return warnings;
  const double counted_j = card.counted.energy_j.value_or(0);
  if (counter_is_precise(card) && std::abs(usage.energy_j - counted_j) > kAgreement * counted_j) {
    warnings.push_back(fmt::format(
        "{}: its energy counter gives {} and its integrated power {}. The report uses the counter",
        label, format_energy(counted_j), format_energy(usage.energy_j)));
  } else if (!counter_is_precise(card) && has_gaps(usage)) {
    warnings.push_back(fmt::format("{}: its energy is that of the {} of {} in which power is known",
                                   label, format_duration(usage.measured_ns),
                                   format_duration(usage.duration_ns)));
  }
  if (const char* reason = why_readings_are_estimates(card)) {
    warnings.push_back(fmt::format("{}: its {} are estimated, since {}", label,
                                   why_energy_is_an_estimate(card) != nullptr
                                       ? "energy and power"
                                       : "peak and single readings",
                                   reason));
  }
  if (!card.facts.covers.empty() && card.facts.covers != SensorFacts().covers) {
    warnings.push_back(label + ": its power is that of " + card.facts.covers);
  }
  return warnings;
}

}  // namespace igt
