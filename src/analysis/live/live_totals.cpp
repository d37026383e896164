#include "analysis/live/live_totals.h"

#include <fmt/core.h>

#include "analysis/summary/summary_tables.h"
#include "base/clock.h"

namespace igt {
namespace {

constexpr int64_t kSlotsInSecond = 10, kSlotNs = kSecond / kSlotsInSecond;
constexpr int64_t kSlotsOfOneWork = 3 * kSlotsInSecond;  // the earlier ones have been shown
constexpr size_t kIntervalsHeld = 1 << 14;

}  // namespace

void LiveTotals::add(const Rows& rows) {
  const auto* batch = std::get_if<std::vector<Work>>(&rows);
  if (batch == nullptr) return;
  for (const Work& work : *batch) {
    if (work.kind > WorkKind::kMemset) continue;
    const int64_t start_ns = host_time_ns(catalog_, work.device, work.start_ns);
    const int64_t end_ns = start_ns + work.duration_ns, last = end_ns / kSlotNs;
    Time& total = totals_[work.name];
    ++total.calls;
    add_to(total.time_ns, work.duration_ns);
    ++slots_[last].work[work.name].calls;
    for (int64_t i = std::max(start_ns / kSlotNs, last - kSlotsOfOneWork);
         work.timed() && i <= last; ++i) {
      const int64_t from_ns = std::max(start_ns, i * kSlotNs),
                    to_ns = std::min(end_ns, (i + 1) * kSlotNs);
      Slot& slot = slots_[i];
      slot.work[work.name].time_ns += to_ns - from_ns;
      slot.devices.try_emplace(work.device, kIntervalsHeld).first->second.add(from_ns, to_ns);
    }
  }
}

Report LiveTotals::take_second(int64_t end_ns, size_t top) {
  const int64_t end = end_ns / kSlotNs;
  slots_.erase(slots_.begin(), slots_.lower_bound(end - kSlotsInSecond));
  std::map<uint32_t, Time> work;
  std::map<uint32_t, int64_t> busy_ns;
  for (auto slot = slots_.begin(); slot != slots_.lower_bound(end); ++slot) {
    for (const auto& [name, time] : slot->second.work) {
      work[name].calls += time.calls;
      work[name].time_ns += time.time_ns;
    }
    for (const auto& [device, busy] : slot->second.devices)
      busy_ns[device] += busy.result().busy_ns;
  }

  Report report;
  const auto& tallies = catalog_.tallies();
  for (const auto& [id, device] : catalog_.devices()) {
    report.banner.push_back(tallies.count("untimed_queue_commands") != 0
                                ? device.name + ": its work has no times"
                                : fmt::format("{}: {:.0f}% busy", device.name,
                                              100.0 * static_cast<double>(busy_ns[id]) / kSecond));
  }
  struct Item {
    std::string name;
    Time second, total;
  };
  std::vector<Item> items;
  for (const auto* entry :
       sorted_by(work, [](Time time) { return std::pair(time.time_ns, time.calls); }))
    items.push_back({catalog_.name(entry->first), entry->second, totals_[entry->first]});
  using Row = const Item&;
  const auto timed = [](Row row, Value value) {
    return value_if(row.total.time_ns > 0, std::move(value));
  };
  report.tables.push_back(make_table<Item>(
      "", "GPU activities in the last second",
      {{{"", "Use(%)", Style::kPercent},
        [=](Row row) { return timed(row, percent_of(row.second.time_ns, kSecond)); }},
       {{"", "Calls"}, [](Row row) { return row.second.calls; }},
       {{"", "Avg", Style::kDuration},
        [=](Row row) {
          return row.second.calls > 0 ? timed(row, row.second.time_ns / row.second.calls) : Value();
        }},
       {{"", "All time", Style::kDuration, true},
        [=](Row row) { return timed(row, row.total.time_ns); }},
       {{"", "All calls", Style::kNumber, true}, [](Row row) { return row.total.calls; }},
       {{"", "Name", Style::kName}, [](Row row) { return row.name; }}},
      std::move(items), top));
  return report;
}

}  // namespace igt
