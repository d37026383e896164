// What the tables of the summary report share.
#pragma once

#include <algorithm>
#include <cmath>

#include "analysis/summary/summary.h"
#include "analysis/vocabulary.h"
#include "gpu/library_kernels.h"

namespace igt {

std::vector<std::string> warnings_of(const Summary& summary);

inline Value percent_of(double part, double whole) {
  return whole > 0 ? Value(std::round(part / whole * 10'000) / 100) : Value();
}

inline Value percent_of(int64_t part, int64_t whole) {
  return percent_of(static_cast<double>(part), static_cast<double>(whole));
}

// How the text names a library's kernel. Empty for any other.
inline Value label_of_kernel(const std::string& name) {
  const std::string shown = display_name(name);
  return value_if(shown != name, shown);
}

template <class Map>
using Entry = const typename Map::value_type*;

// Largest first; equals stay in the map's order.
template <class Map, class Weight>
std::vector<Entry<Map>> sorted_by(const Map& map, Weight weight) {
  std::vector<Entry<Map>> entries;
  entries.reserve(map.size());
  for (const auto& entry : map) entries.push_back(&entry);
  std::stable_sort(entries.begin(), entries.end(),
                   [&](auto* a, auto* b) { return weight(a->second) > weight(b->second); });
  return entries;
}

template <class Map>
std::vector<Entry<Map>> sorted_by_time(const Map& map) {
  return sorted_by(map, [](const auto& stats) { return total_ns_of(stats); });
}

// For entries of a map by Label.
template <class Item>
Fields<Item> label_fields() {
  return {{{"name", ""}, [](Item item) { return item->first.name; }},
          {{"domain", ""}, [](Item item) { return unless_empty(item->first.domain); }},
          {{"", "Name", Style::kName}, [](Item item) { return item->first.shown(); }}};
}

template <class Item, class TimeOf, class Get>
Field<Item> duration_field(const char* key, const char* heading, TimeOf time_of, Get get) {
  return {{key, heading, Style::kDuration}, [=](const Item& item) {
            const Durations& time = time_of(item);
            return time.count > 0 ? Value(std::invoke(get, time)) : Value();
          }};
}

// nvprof's Calls, Avg, Min and Max.
template <class Item, class TimeOf, class CallsOf>
Fields<Item> statistic_fields(TimeOf time_of, CallsOf calls_of) {
  const auto field = [&](const char* key, const char* heading, auto get) {
    return duration_field<Item>(key, heading, time_of, get);
  };
  return {{{"calls", "Calls"}, calls_of},
          field("avg_ns", "Avg", &Durations::mean_ns),
          field("min_ns", "Min", &Durations::min_ns),
          field("max_ns", "Max", &Durations::max_ns),
          field("stddev_ns", "", &Durations::stddev_ns)};
}

// The same, after the total.
template <class Item, class TimeOf, class CallsOf>
Fields<Item> time_fields(TimeOf time_of, CallsOf calls_of) {
  return Fields<Item>{duration_field<Item>("total_ns", "Time", time_of, &Durations::total_ns)} +
         statistic_fields<Item>(time_of, calls_of);
}

// The same, after the share of `whole_ns` and before the percentiles, for entries of a map.
template <class Item, class CallsOf>
Fields<Item> distribution_fields(int64_t whole_ns, CallsOf calls_of) {
  const auto percentile = [](const char* key, const char* heading, int percent) {
    return Field<Item>{{key, heading, Style::kDuration, true}, [=](const Item& item) {
                         const auto& stats = item->second;
                         return value_if(stats.time.count > 0,
                                         stats.histogram.percentile_ns(percent, stats.time));
                       }};
  };
  const auto time_of = [](const Item& item) -> auto& { return shown_time(item->second); };
  const Fields<Item> totals{{{"time_pct", "Time(%)", Style::kPercent},
                             [=](const Item& item) {
                               return value_if(time_of(item).count > 0,
                                               percent_of(total_ns_of(item->second), whole_ns));
                             }},
                            {{"total_ns", "Time", Style::kDuration}, [=](const Item& item) {
                               return value_if(time_of(item).count > 0, total_ns_of(item->second));
                             }}};
  return totals + statistic_fields<Item>(time_of, calls_of) +
         Fields<Item>{percentile("p50_ns", "P50", 50), percentile("p90_ns", "", 90),
                      percentile("p99_ns", "P99", 99)};
}

// A count or time of launched work. Where some work was not recorded, a zero is no finding.
inline Value launched_amount(bool all_recorded, int64_t amount) {
  return value_if(all_recorded || amount != 0, amount);
}

// Makes fields from members of Launched.
template <class Item, class LaunchedOf>
auto launched_fields(const Summary& summary, LaunchedOf launched_of) {
  return [launched_of, whole = summary.has_every_kind_of_work()](
             const char* key, const char* heading, Style style, int64_t Launched::* member) {
    return Field<Item>{{key, heading, style}, [=](const Item& item) {
                         return launched_amount(whole, launched_of(item).*member);
                       }};
  };
}

template <class Map>
int64_t total_time_ns(const Map& map) {
  int64_t total_ns = 0;
  for (const auto& entry : map) add_to(total_ns, total_ns_of(entry.second));
  return total_ns;
}

}  // namespace igt
