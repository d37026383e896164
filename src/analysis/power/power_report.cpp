#include "analysis/power/power_report.h"

#include <fmt/core.h>

#include <map>

#include "base/clock.h"
#include "base/process.h"
#include "base/strings.h"
#include "base/units.h"

namespace igt {
namespace {

using Sample = const CardSample&;

std::string calendar_text(int64_t ns) {
  return fmt::format("{}.{:03}Z", utc_text(ns / kSecond), ns % kSecond / kMillisecond);
}

// "20 ms", with no digit that says nothing.
std::string interval_text(int64_t ns) {
  const bool long_one = ns >= kSecond;
  return fmt::format("{:g} {}", static_cast<double>(ns) / (long_one ? 1e9 : 1e6),
                     long_one ? "s" : "ms");
}

Fields<CardSample> gauge_fields() {
  Fields<CardSample> fields;
  for (const GaugeFacts& each : kGauges) {
    if (each.gauge == Gauge::kThrottle) continue;
    fields.push_back(
        {{each.key, ""}, [&each](Sample it) { return sensor_value(it.row.gauges[each.gauge]); }});
    if (each.gauge != Gauge::kPower) continue;
    fields.push_back({{"peak_power_w", ""}, [](Sample it) { return sensor_value(it.row.peak_w); }});
    fields.push_back({{"energy_j", ""}, [](Sample it) { return sensor_value(it.row.energy_j); }});
  }
  return fields;
}

Table sample_table(const SensorFacts& facts, size_t place, const SampleSource& samples) {
  const Fields<CardSample> time{{{"t_ns", ""}, [](Sample it) { return it.row.t_ns; }}};
  const Fields<CardSample> lists{
      {{"throttle", ""},
       [](Sample it) {
         const auto causes = it.row.gauges.causes();
         const auto names = names_of(causes.value_or(0));
         return value_if(causes.has_value(), Array(names.begin(), names.end()));
       }},
      {{"rails_w", ""}, [](Sample it) {
         Object rails;
         for (size_t i = 0; i < it.facts.rails.size(); ++i)
           rails.emplace_back(it.facts.rails[i], sensor_value(it.row.gauges.rail_w[i]));
         return value_if(!rails.empty(), rails);
       }}};
  return make_streamed_table(
      "samples", "", time + gauge_fields() + lists, [&facts, place, samples](const auto& visit) {
        samples(place, [&](const SampleRow& row) { visit(CardSample{facts, row}); });
      });
}

Fields<Card> identity_fields() {
  using Row = const Card&;
  const auto known = [](int64_t ns) { return value_if(ns > 0, ns); };
  return {
      {{"index", "GPU"}, [](Row row) { return row.facts.index; }},
      {{"name", "Name", Style::kName}, [](Row row) { return row.facts.name; }},
      {{"uuid", ""}, [](Row row) { return unless_empty(row.facts.uuid); }},
      {{"pci_address", ""}, [](Row row) { return unless_empty(row.facts.bus); }},
      {{"source", ""}, [](Row row) { return row.facts.source; }},
      {{"max_sm_clock_mhz", ""}, [](Row row) { return sensor_value(row.facts.max_sm_clock_mhz); }},
      {{"memory_bytes", ""}, [](Row row) { return sensor_value(row.facts.memory_bytes); }},
      {{"power_resolution_ns", ""}, [=](Row row) { return known(row.facts.power_resolution_ns); }},
      {{"resolution_ns", ""}, [=](Row row) { return known(row.facts.resolution_ns); }},
      {{"samples_with_gaps", ""}, [](Row row) { return row.usage.samples_with_gaps; }},
      {{"absent", ""}, [](Row row) {
         Object absent;
         for (const GaugeFacts& each : kGauges)
           absent.emplace_back(each.key, unless_empty(row.facts.lacks[each.gauge]));
         return absent;
       }}};
}

Table absence_lines(const std::vector<Card>& cards) {
  std::vector<std::string> lines;
  for (const Card& card : cards) {
    std::map<std::string, std::vector<std::string>> by_reason;
    for (const GaugeFacts& each : kGauges) {
      if (!card.facts.has(each.gauge))
        by_reason[card.facts.lacks[each.gauge]].emplace_back(each.words);
    }
    for (const auto& [reason, gauges] : by_reason) {
      lines.push_back(fmt::format("GPU {}: {} ({})", card.facts.index, join(gauges, ", "), reason));
    }
  }
  Table table = make_lines("Not available", lines);
  table.is_advice = true;
  return table;
}

Object run_fields(const PowerRun& run, int64_t duration_ns) {
  const auto& words = run.command;
  return {{"command", unless_empty(shell_join(words))},
          {"argv", value_if(!words.empty(), Array(words.begin(), words.end()))},
          {"exit_status", run.exit_status},
          {"host", run.host},
          {"started", calendar_text(run.started_ns)},
          {"duration_ns", duration_ns},
          {"interval_ns", run.interval_ns},
          {"versions", Object{{"igt", run.version}}},
          {"overhead", Object{{"igt_cpu_ns", run.cpu_ns},
                              {"igt_peak_memory_bytes",
                               value_if(run.peak_memory_bytes > 0, run.peak_memory_bytes)}}}};
}

}  // namespace

Report make_power_report(const PowerRun& run, const SampleSource& samples) {
  Report report{"igt.power/1", {}, {}, {}, run.warnings};
  int64_t duration_ns = 0, count = 0, metered = 0;
  std::optional<double> energy_j;
  for (const Card& card : run.cards) {
    duration_ns = std::max(duration_ns, card.usage.duration_ns);
    count = std::max(count, card.usage.samples);
    if (const auto joules = energy_of(card)) {
      energy_j = energy_j.value_or(0) + *joules;
      ++metered;
    }
    const auto warnings = energy_warnings(card, card.facts.label());
    report.warnings.insert(report.warnings.end(), warnings.begin(), warnings.end());
  }
  std::string banner = fmt::format("{} in {}, every {}", count_of(count, "sample"),
                                   format_duration(duration_ns), interval_text(run.interval_ns));
  if (run.exit_status) {
    banner =
        fmt::format("{}: {}, exit status {}", shell_join(run.command), banner, *run.exit_status);
  }
  if (metered > 1)
    banner += fmt::format("; {} on {} GPUs", format_energy(energy_j.value_or(0)), metered);
  report.banner = {banner};
  report.fields = {{"run", run_fields(run, duration_ns)}, {"energy_j", sensor_value(energy_j)}};
  Table devices = make_table("devices", "Power", identity_fields() + usage_fields(), run.cards);
  devices.inner = [&run, samples](size_t place) {
    return sample_table(run.cards[place].facts, place, samples);
  };
  report.tables = {devices, throttle_table(run.cards, "GPU"), absence_lines(run.cards)};
  return report;
}

Fields<CardSample> csv_sample_fields(const std::vector<Card>& cards) {
  Fields<CardSample> fields{
      {{"t_ns", ""}, [](Sample it) { return it.row.t_ns; }},
      {{"time", ""}, [](Sample it) { return calendar_text(it.row.calendar_ns); }},
      {{"device", ""}, [](Sample it) { return it.facts.index; }},
      {{"name", ""}, [](Sample it) { return it.facts.name; }}};
  fields = fields + gauge_fields();
  fields.push_back({{"throttle", ""}, [](Sample it) {
                      const auto causes = it.row.gauges.causes();
                      if (!causes) return Value();
                      return Value(*causes == 0 ? "none" : join(names_of(*causes), "+"));
                    }});
  for (const Card& card : cards) {
    for (size_t i = 0; i < card.facts.rails.size(); ++i) {
      fields.push_back(
          {{"rail_" + card.facts.rails[i] + "_w", ""}, [i, index = card.facts.index](Sample it) {
             return value_if(it.facts.index == index, sensor_value(it.row.gauges.rail_w[i]));
           }});
    }
  }
  return fields;
}

std::string interval_warning(const SensorFacts& facts, int64_t interval_ns) {
  const int64_t power_ns = facts.power_resolution_ns, other_ns = facts.resolution_ns;
  if (interval_ns >= std::max(power_ns, other_ns)) return {};
  const std::string pace =
      other_ns == power_ns ? "its readings change every " + interval_text(power_ns)
      : other_ns == 0 ? "its power changes every " + interval_text(power_ns)
                      : fmt::format("its power changes every {} and its other readings every {}",
                                    interval_text(power_ns), interval_text(other_ns));
  return fmt::format("An interval of {} is finer than the sensors of {}: {}, so values repeat",
                     interval_text(interval_ns), facts.label(), pace);
}

}  // namespace igt
