#include "analysis/timeline/interval.h"

#include <queue>

#include "base/saturate.h"

namespace igt {
namespace {

constexpr size_t kGapsKept = 10;

struct IdleGap {
  int64_t start_ns, end_ns;
  DeviceId device;
  std::optional<uint32_t> next;  // the name of the work that ended it
};

class IntervalTotals {
 public:
  IntervalTotals(const TimelineIndex& index, Window window, Window recorded)
      : index_(index), window_(window), recorded_(recorded) {}

  Value result() {
    std::map<uint32_t, std::vector<uint32_t>> by_device;
    Array host, at_edges;
    for (uint32_t number = 0; number < index_.lanes.size(); ++number) {
      const TimelineLane& lane = index_.lanes[number];
      if (lane.key.keeps_device_busy()) {
        by_device[lane.key.device].push_back(number);
      } else if (lane.key.is_sample()) {
        for (const auto& [name, time_ns] : time_by_line(lane))
          host.emplace_back(Object{{"name", name}, {"lane", number}, {"time", time_ns}});
      } else if (lane.key.kind != LaneKind::kCurve) {
        LaneCursor cursor(lane.entries, window_);
        while (const Datum* entry = cursor.next()) {
          count(number, *entry);
          if (lane.key.is_call() &&
              (entry->start_ns < window_.from_ns || entry->end_ns() > window_.to_ns))
            at_edges.emplace_back(Object{
                {"name", entry->name}, {"start", entry->start_ns}, {"end", entry->end_ns()}});
        }
      }
    }
    Array devices, gaps, names;
    for (const auto& [device, lanes] : by_device) devices.emplace_back(sweep(device, lanes));
    for (const IdleGap& gap : gaps_) {
      gaps.emplace_back(Object{{"start", gap.start_ns},
                               {"duration", gap.end_ns - gap.start_ns},
                               {"device", gap.device},
                               {"next", gap.next}});
    }
    for (const auto& [key, totals] : totals_) {
      names.emplace_back(Object{{"name", static_cast<uint32_t>(key)},
                                {"lane", totals.lane},
                                {"count", totals.time.count},
                                {"total", totals.time.total_ns},
                                {"min", totals.time.min_ns},
                                {"max", totals.time.max_ns}});
    }
    return Object{{"devices", devices},
                  {"gaps", gaps},
                  {"names", names},
                  {"host", host},
                  {"calls_at_edges", at_edges}};
  }

 private:
  struct Totals {
    uint32_t lane;  // one of their kind
    Durations time;
  };

  void count(uint32_t lane, const Datum& entry) {
    if (entry.start_ns < window_.from_ns) return;
    const LaneKey& key = index_.lanes[lane].key;
    const auto kind = static_cast<uint64_t>(key.is_call() ? LaneKind::kCall : key.kind);
    totals_.try_emplace(kind << 32 | entry.name, Totals{lane, {}})
        .first->second.time.add(entry.duration_ns);
  }

  // A sample can be far longer than the stretch, so only its part inside counts.
  std::map<uint32_t, int64_t> time_by_line(const TimelineLane& lane) const {
    std::map<uint32_t, int64_t> times;
    LaneCursor cursor(lane.entries, window_);
    while (const Datum* entry = cursor.next()) {
      const int64_t time_ns =
          std::min(entry->end_ns(), window_.to_ns) - std::max(entry->start_ns, window_.from_ns);
      if (time_ns > 0) add_to(times[entry->name], time_ns);
    }
    return times;
  }

  Object sweep(DeviceId device, const std::vector<uint32_t>& lanes) {
    std::vector<LaneCursor> cursors;
    std::vector<const Datum*> heads(lanes.size());
    using Waiting = std::pair<int64_t, size_t>;
    std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> queue;
    for (const uint32_t lane : lanes) cursors.emplace_back(index_.lanes[lane].entries, window_);
    const auto advance = [&](size_t i) {
      if ((heads[i] = cursors[i].next()) != nullptr) queue.emplace(heads[i]->start_ns, i);
    };
    for (size_t i = 0; i < lanes.size(); ++i) advance(i);
    int64_t reached_ns = recorded_.from_ns, idle_ns = 0, gaps = 0;
    const auto add_gap = [&](const IdleGap& gap) {
      if (gap.end_ns <= gap.start_ns) return;
      idle_ns += gap.end_ns - gap.start_ns;
      ++gaps;
      keep_if_long(gap);
    };
    auto pause = index_.pauses.begin();
    const auto idle_until = [&](int64_t end_ns, std::optional<uint32_t> next) {
      for (; pause != index_.pauses.end() && pause->from_ns < end_ns; ++pause) {
        add_gap({reached_ns, pause->from_ns, device, std::nullopt});
        reached_ns = std::max(reached_ns, pause->to_ns);
      }
      add_gap({reached_ns, end_ns, device, next});
    };
    while (!queue.empty()) {
      const size_t i = queue.top().second;
      queue.pop();
      count(lanes[i], *heads[i]);
      idle_until(heads[i]->start_ns, heads[i]->name);
      reached_ns = std::max(reached_ns, heads[i]->end_ns());
      advance(i);
    }
    idle_until(recorded_.to_ns, std::nullopt);
    return {{"device", device}, {"idle", idle_ns}, {"gaps", gaps}};
  }

  void keep_if_long(const IdleGap& gap) {
    const auto is_longer = [](const IdleGap& a, const IdleGap& b) {
      return a.end_ns - a.start_ns > b.end_ns - b.start_ns;
    };
    if (gaps_.size() == kGapsKept && !is_longer(gap, gaps_.back())) return;
    gaps_.insert(std::upper_bound(gaps_.begin(), gaps_.end(), gap, is_longer), gap);
    if (gaps_.size() > kGapsKept) gaps_.pop_back();
  }

  const TimelineIndex& index_;
  const Window window_, recorded_;  // the second is the part of the first that the trace covers
  std::unordered_map<uint64_t, Totals> totals_;  // by kind and name
  std::vector<IdleGap> gaps_;
};

}  // namespace

Value interval_statistics(const TimelineIndex& index, int64_t from_ns, int64_t to_ns) {
  // Nothing is known of the time before the trace's first event, or after its last.
  LodNode all;
  for (const TimelineLane& lane : index.lanes) all.merge(lane.entries.all());
  return IntervalTotals(index, {from_ns, to_ns},
                        {std::max(from_ns, all.start_ns), std::min(to_ns, all.end_ns)})
      .result();
}

}  // namespace igt
