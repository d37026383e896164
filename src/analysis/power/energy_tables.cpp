// The parts of the summary report that come from igt prof --power.
#include <fmt/core.h>

#include "analysis/counters/counter_report.h"
#include "analysis/power/card_tables.h"
#include "analysis/power/energy_totals.h"
#include "base/saturate.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr const char* kTooLittleWork =
    "the card was busy for under 5% of each reading in which it ran, or gave none";

void add_card_tables(Report& report, const Summary& summary) {
  std::vector<Card> cards;
  for (const auto& [key, stats] : summary.cards) {
    Card& card = cards.emplace_back(Card{{}, stats.usage});
    card.facts.index = key.id;
    card.facts.name = key.name;
    card.label = key.label;
    card.facts.covers = stats.covers;
    if (summary.why_idle_is_unknown().empty()) card.idle_w = stats.idle_w();
    const auto warnings = energy_warnings(card, summary.cards.size() > 1 ? key.label : key.name);
    report.warnings.insert(report.warnings.end(), warnings.begin(), warnings.end());
  }
  const char* id_heading = cards.size() > 1 ? "Device" : "";
  const Fields<Card> which{
      {{"name", "Name", Style::kName}, [](const Card& card) { return card.facts.name; }},
      {{"device", ""}, [](const Card& card) { return card.facts.index; }},
      {{"", id_heading, Style::kText}, [](const Card& card) { return card.label; }}};
  report.tables.push_back(make_table("power", "Power", which + usage_fields(), cards));
  report.tables.push_back(throttle_table(cards, id_heading));
}

Value tidy_value(std::optional<double> value) { return value ? Value(tidy(*value)) : Value(); }

template <class Item>
Fields<Item> energy_fields() {
  const auto field = [](Column column, auto get) {
    return Field<Item>{std::move(column), [=](Item item) { return Value(get(item->second)); }};
  };
  using Stats = const EnergyStats&;
  return {field({"energy_j", "Above idle", Style::kEnergy},
                [](Stats stats) {
                  return value_if(stats.knows_idle,
                                  tidy_value(stats.scaled(stats.total_j - stats.idle_j)));
                }),
          field({"idle_energy_j", "Idle", Style::kEnergy},
                [](Stats stats) {
                  return value_if(stats.knows_idle, tidy_value(stats.scaled(stats.idle_j)));
                }),
          field({"total_energy_j", "Total", Style::kEnergy},
                [](Stats stats) { return tidy_value(stats.scaled(stats.total_j)); }),
          field({"mean_power_w", "Power", Style::kPower},
                [](Stats stats) {
                  return stats.busy_ns > 0 ? sensor_value(stats.total_j * 1e9 / stats.busy_ns)
                                           : Value();
                }),
          field({"measured_pct", "Measured", Style::kPercent, true},
                [](Stats stats) {
                  return percent_of(std::min(stats.measured_ns, stats.work_ns), stats.work_ns);
                }),
          field({"mixed_pct", "Mixed", Style::kPercent},
                [](Stats stats) {
                  return percent_of(std::min(stats.mixed_ns, stats.measured_ns), stats.measured_ns);
                }),
          field({"method", ""},
                [](Stats stats) { return value_if(stats.measured_ns > 0, "estimated"); }),
          field({"absent_because", ""},
                [](Stats stats) { return value_if(stats.measured_ns <= 0, kTooLittleWork); })};
}

template <class Map>
std::vector<Entry<Map>> sorted_by_energy(const Map& map) {
  return sorted_by(map, [](const EnergyStats& stats) { return stats.scaled(stats.total_j); });
}

void add_work_energy(Report& report, const Summary& summary, size_t top) {
  using Work = Entry<decltype(Activity::work_energy)>;
  const Fields<Work> work{
      {{"name", "Name", Style::kName}, [](Work item) { return item->first.name; }},
      {{"kind", ""}, [](Work item) { return word_for(item->first.kind); }}};
  report.tables.push_back(make_table("kernel_energy", "Energy by kernel (estimated)",
                                     work + energy_fields<Work>(),
                                     sorted_by_energy(summary.work_energy), top));
  using Range = Entry<decltype(Activity::range_energy)>;
  report.tables.push_back(make_table("range_energy", "Energy by range (estimated)",
                                     label_fields<Range>() + energy_fields<Range>(),
                                     sorted_by_energy(summary.range_energy), top));
  const auto any = [&](auto condition) {
    return std::any_of(summary.work_energy.begin(), summary.work_energy.end(),
                       [&](const auto& entry) { return condition(entry.second); });
  };
  if (!summary.work_energy.empty() && !any([](auto& stats) { return stats.measured_ns > 0; })) {
    report.warnings.push_back(fmt::format(
        "No kernel has an energy: for each, {}. Give the GPU more work at a time", kTooLittleWork));
  }
  if (any([](auto& stats) { return !stats.knows_idle; })) {
    report.warnings.emplace_back(
        "Idle power is not known, since the card had no reading at rest just before or after its "
        "work. Energies include it");
  }
}

void add_throttled_kernels(Report& report, const Summary& summary, size_t top) {
  using Item = Entry<decltype(Activity::kernel_throttling)>;
  auto items =
      sorted_by(summary.kernel_throttling, [](auto& stats) { return stats.throttled.time_ns; });
  items.erase(std::remove_if(items.begin(), items.end(),
                             [](Item item) { return item->second.throttled.count <= 0; }),
              items.end());
  const auto field = [](Column column, auto get) {
    return Field<Item>{std::move(column), [=](Item item) { return Value(get(item->second)); }};
  };
  const auto clock = [=](const ThrottleStats::Launches& launches) {
    return launches.clocked_ns > 0 ? Value(saturating_round(launches.mhz_ns / launches.clocked_ns))
                                   : Value();
  };
  using Stats = const ThrottleStats&;
  const Fields<Item> fields{
      {{"name", "Name", Style::kName}, [](Item item) { return item->first; }},
      field({"throttled_calls", "Throttled"},
            [=](Stats stats) { return saturating_round(stats.throttled.count); }),
      field({"unthrottled_calls", "Not"},
            [=](Stats stats) { return saturating_round(stats.free.count); }),
      field({"throttled_ns", ""},
            [=](Stats stats) { return saturating_round(stats.throttled.time_ns); }),
      field({"slowdown_pct", "Slower by", Style::kPercent},
            [](Stats stats) {
              return percent_of(stats.compared_ns - stats.unthrottled_ns, stats.unthrottled_ns);
            }),
      field({"lost_ns", "Lost", Style::kDuration, true},
            [=](Stats stats) {
              return value_if(stats.unthrottled_ns > 0,
                              saturating_round(stats.compared_ns - stats.unthrottled_ns));
            }),
      field({"slowdown_absent_because", ""},
            [](Stats stats) {
              return value_if(stats.unthrottled_ns <= 0,
                              "no launch of the same shape ran unthrottled");
            }),
      field({"throttled_sm_clock_mhz", "Clock", Style::kClock},
            [=](Stats stats) { return clock(stats.throttled); }),
      field({"unthrottled_sm_clock_mhz", "When not", Style::kClock, true},
            [=](Stats stats) { return clock(stats.free); }),
      field({"causes", ""},
            [](Stats stats) {
              const auto names = names_of(stats.causes);
              return Array(names.begin(), names.end());
            }),
      field({"", "Cause", Style::kText},
            [](Stats stats) { return join(names_of(stats.causes), "+"); }),
      field({"method", ""}, [](Stats) { return "estimated"; })};
  report.tables.push_back(
      make_table("throttled_kernels", "Throttled kernels (estimated)", fields, items, top));
}

void add_energy_tables(Report& report, const ReportInput& input) {
  const Summary& summary = input.summary;
  if (summary.cards.empty()) return;
  add_card_tables(report, summary);
  if (const std::string reason = summary.why_idle_is_unknown(); !reason.empty()) {
    report.warnings.push_back("There is no energy by kernel or range, since " + reason);
  } else {
    add_work_energy(report, summary, input.options.top);
  }
  const bool watched =
      std::any_of(summary.cards.begin(), summary.cards.end(),
                  [](const auto& entry) { return entry.second.usage.watched_ns > 0; });
  if (watched) add_throttled_kernels(report, summary, input.options.top);
}

}  // namespace

extern const Analysis kEnergyAnalysis{add_energy_tables, make_totals<EnergyTotals>};

}  // namespace igt
