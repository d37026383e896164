#include "analysis/timeline/interval.h"

#include <queue>

#include "base/saturate.h"

namespace igt {
namespace {

constexpr size_t kGapsKept = 10, kFanOut = 8;

struct IdleGap {
  int64_t start_ns, end_ns;
  DeviceId device;
  std::optional<uint32_t> next;  // the name of the work that ended it
};

void keep_if_long(std::vector<IdleGap>& longest, const IdleGap& gap) {
  const auto is_longer = [](const IdleGap& a, const IdleGap& b) {
    return a.end_ns - a.start_ns > b.end_ns - b.start_ns;
  };
  if (longest.size() == kGapsKept && !is_longer(gap, longest.back())) return;
  longest.insert(std::upper_bound(longest.begin(), longest.end(), gap, is_longer), gap);
  if (longest.size() > kGapsKept) longest.pop_back();
}

// A device's gaps after the first work that starts in a stretch. The one before that work begins
// in an earlier stretch, so it is counted when the two are joined.
struct Gaps {
  DeviceId device = 0;
  int64_t inherited_ns = INT64_MIN;  // until when it runs work that started earlier
  std::optional<Datum> first = {};
  int64_t reached_ns = INT64_MIN, idle_ns = 0, count = 0;
  std::vector<IdleGap> longest = {};

  template <class Self>
  static auto stored_fields(Self& self) {
    return std::tie(self.device, self.inherited_ns, self.first, self.reached_ns, self.idle_ns,
                    self.count, self.longest);
  }

  void add(const Datum& work, const std::vector<Window>& pauses) {
    if (first) {
      idle_until(work.start_ns, work.name, pauses);
    } else {
      first = work;
    }
    reached_ns = std::max(reached_ns, work.end_ns());
  }

  void append(const Gaps& later, const std::vector<Window>& pauses) {
    if (!later.first) return;
    add(*later.first, pauses);
    reached_ns = std::max(reached_ns, later.reached_ns);
    idle_ns += later.idle_ns;
    count += later.count;
    for (const IdleGap& gap : later.longest) keep_if_long(longest, gap);
  }

  // A pause ends a gap, and is none.
  void idle_until(int64_t end_ns, std::optional<uint32_t> next, const std::vector<Window>& pauses) {
    const auto add_gap = [&](const IdleGap& gap) {
      if (gap.end_ns <= gap.start_ns) return;
      idle_ns += gap.end_ns - gap.start_ns;
      ++count;
      keep_if_long(longest, gap);
    };
    auto pause = std::partition_point(pauses.begin(), pauses.end(),
                                      [&](const Window& each) { return each.to_ns <= reached_ns; });
    for (; pause != pauses.end() && pause->from_ns < end_ns; ++pause) {
      add_gap({reached_ns, pause->from_ns, device, std::nullopt});
      reached_ns = pause->to_ns;
    }
    add_gap({reached_ns, end_ns, device, next});
  }
};

class TotalsByName {
 public:
  void add(const NameTotals& more) {
    const auto [place, is_new] = places_.try_emplace(more.kind_and_name, all_.size());
    is_new ? all_.push_back(more) : all_[place->second].merge(more);
  }

  std::vector<NameTotals> sorted() {
    std::sort(all_.begin(), all_.end(),
              [](const auto& a, const auto& b) { return a.kind_and_name < b.kind_and_name; });
    return std::move(all_);
  }

 private:
  std::unordered_map<uint64_t, size_t> places_;
  std::vector<NameTotals> all_;
};

void put_longest_first(std::vector<NameTotals>& names) {
  std::stable_sort(names.begin(), names.end(),
                   [](const auto& a, const auto& b) { return a.total_ns > b.total_ns; });
}

Array name_fields(const std::vector<NameTotals>& names) {
  Array fields;
  for (const NameTotals& each : names) {
    fields.emplace_back(Object{{"name", each.name()},
                               {"lane", each.lane},
                               {"count", each.count},
                               {"total", each.total_ns},
                               {"min", each.min_ns},
                               {"max", each.max_ns}});
  }
  return fields;
}

// Each sum has the name of one of its parts, which tells its category.
std::vector<NameTotals> cut_rest(const TimelineIndex& index, std::vector<NameTotals>& names,
                                 size_t most) {
  if (names.size() <= most) return {};
  put_longest_first(names);
  TotalsByName sums;
  std::map<std::pair<uint64_t, Category>, uint64_t> firsts;
  for (size_t i = most; i < names.size(); ++i) {
    NameTotals& each = names[i];
    const Category category =
        each.name() < index.names.size() ? index.names[each.name()].category : Category::kOther;
    each.kind_and_name =
        firsts.try_emplace({each.kind_and_name >> 32, category}, each.kind_and_name).first->second;
    sums.add(each);
  }
  names.resize(most);
  return sums.sorted();
}

Array calls_at_edges(const TimelineIndex& index, int64_t from_ns, int64_t to_ns) {
  Array calls;
  for (const TimelineLane& lane : index.lanes) {
    if (!lane.key.is_call()) continue;
    const auto add = [&](const Datum& call) {
      calls.emplace_back(
          Object{{"name", call.name}, {"start", call.start_ns}, {"end", call.end_ns()}});
    };
    LaneCursor begun(lane.entries, {from_ns, std::min(from_ns, to_ns)});
    while (const Datum* call = begun.next()) add(*call);
    LaneCursor unfinished(lane.entries, {to_ns + 1, to_ns});
    while (const Datum* call = unfinished.next()) {
      if (call->start_ns >= from_ns) add(*call);
    }
  }
  return calls;
}

std::vector<int64_t> cuts_of(const TimelineIndex& index, int64_t events_in_slice) {
  std::map<int64_t, int64_t> counts;  // by the starts of pages
  for (const TimelineLane& lane : index.lanes) {
    if (lane.key.kind == LaneKind::kCurve) continue;
    for (const Page& page : lane.entries.pages()) counts[page.all.start_ns] += page.all.count;
  }
  std::vector<int64_t> cuts_ns;
  int64_t events = events_in_slice;
  for (const auto& [start_ns, count] : counts) {
    if (events >= events_in_slice) {
      cuts_ns.push_back(start_ns);
      events = 0;
    }
    events += count;
  }
  return cuts_ns;
}

}  // namespace

void NameTotals::merge(const NameTotals& more) {
  lane = std::min(lane, more.lane);
  count += more.count;
  add_to(total_ns, more.total_ns);
  min_ns = std::min(min_ns, more.min_ns);
  max_ns = std::max(max_ns, more.max_ns);
}

class Intervals::Totals {
 public:
  Totals() = default;

  Totals(const TimelineIndex& index, const Window& window) {
    TotalsByName by_name;
    const auto count = [&](uint32_t lane, const Datum& entry) {
      if (entry.start_ns < window.from_ns) return;
      const LaneKey& key = index.lanes[lane].key;
      const auto kind = static_cast<uint64_t>(key.is_call() ? LaneKind::kCall : key.kind);
      const int64_t time_ns = entry.duration_ns;
      by_name.add({kind << 32 | entry.name, lane, 1, time_ns, time_ns, time_ns});
    };
    std::map<DeviceId, std::vector<uint32_t>> by_device;
    for (uint32_t number = 0; number < index.lanes.size(); ++number) {
      const TimelineLane& lane = index.lanes[number];
      if (lane.key.keeps_device_busy()) by_device[lane.key.device].push_back(number);
      if (lane.key.keeps_device_busy() || lane.key.kind == LaneKind::kCurve) continue;
      LaneCursor cursor(lane.entries, window);
      while (const Datum* entry = cursor.next())
        lane.key.is_sample() ? add_sample(number, *entry, window) : count(number, *entry);
    }
    for (const auto& [device, lanes] : by_device) {
      Gaps& gaps = devices_.emplace_back(Gaps{device});
      for_each_by_start(index, lanes, window, [&](uint32_t lane, const Datum& work) {
        count(lane, work);
        if (work.start_ns >= window.from_ns) return gaps.add(work, index.pauses);
        gaps.inherited_ns = gaps.reached_ns = std::max(gaps.reached_ns, work.end_ns());
      });
    }
    names_ = by_name.sorted();
  }

  // Of stretches that follow each other.
  Totals(const TimelineIndex& index, const std::vector<const Totals*>& parts)
      : devices_(parts.front()->devices_) {
    TotalsByName by_name;
    for (const Totals* part : parts) {
      for (const NameTotals& each : part->names_) by_name.add(each);
      for (const auto& [line, time_ns] : part->host_ns_) add_to(host_ns_[line], time_ns);
      for (size_t i = 0; part != parts.front() && i < devices_.size(); ++i)
        devices_[i].append(part->devices_[i], index.pauses);
    }
    names_ = by_name.sorted();
  }

  // `recorded` is the part of its stretch that the trace covers.
  Object fields(const TimelineIndex& index, const Window& recorded) const {
    Array devices, gaps, host;
    std::vector<IdleGap> longest;
    for (const Gaps& inner : devices_) {
      Gaps whole{inner.device, 0, Datum(), std::max(recorded.from_ns, inner.inherited_ns)};
      whole.append(inner, index.pauses);
      whole.idle_until(recorded.to_ns, std::nullopt, index.pauses);
      devices.emplace_back(
          Object{{"device", whole.device}, {"idle", whole.idle_ns}, {"gaps", whole.count}});
      for (const IdleGap& gap : whole.longest) keep_if_long(longest, gap);
    }
    for (const IdleGap& gap : longest) {
      gaps.emplace_back(Object{{"start", gap.start_ns},
                               {"duration", gap.end_ns - gap.start_ns},
                               {"device", gap.device},
                               {"next", gap.next}});
    }
    for (const auto& [line, time_ns] : host_ns_)
      host.emplace_back(Object{{"name", line.second}, {"lane", line.first}, {"time", time_ns}});
    return {{"devices", devices}, {"gaps", gaps}, {"host", host}};
  }

  std::vector<NameTotals>& names() { return names_; }

  template <class Self>
  static auto stored_fields(Self& self) {
    return std::tie(self.devices_, self.names_, self.host_ns_);
  }

 private:
  // A sample can be far longer than the stretch, so only its part inside counts.
  void add_sample(uint32_t lane, const Datum& sample, const Window& window) {
    const int64_t time_ns =
        std::min(sample.end_ns(), window.to_ns) - std::max(sample.start_ns, window.from_ns);
    if (time_ns > 0) add_to(host_ns_[{lane, sample.name}], time_ns);
  }

  template <class Visit>
  static void for_each_by_start(const TimelineIndex& index, const std::vector<uint32_t>& lanes,
                                const Window& window, Visit visit) {
    std::vector<LaneCursor> cursors;
    std::vector<const Datum*> heads(lanes.size());
    using Waiting = std::pair<int64_t, size_t>;
    std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> queue;
    for (const uint32_t lane : lanes) cursors.emplace_back(index.lanes[lane].entries, window);
    const auto advance = [&](size_t i) {
      if ((heads[i] = cursors[i].next()) != nullptr) queue.emplace(heads[i]->start_ns, i);
    };
    for (size_t i = 0; i < lanes.size(); ++i) advance(i);
    while (!queue.empty()) {
      const size_t i = queue.top().second;
      queue.pop();
      visit(lanes[i], *heads[i]);
      advance(i);
    }
  }

  std::vector<Gaps> devices_;
  std::vector<NameTotals> names_;
  std::map<std::pair<uint32_t, uint32_t>, int64_t> host_ns_;  // by lane and line
};

Intervals::Intervals(const TimelineIndex& index) : index_(index) {}

Intervals::Intervals(const TimelineIndex& index, int64_t events_in_slice)
    : index_(index), cuts_ns_(cuts_of(index, events_in_slice)), levels_(1) {
  for (size_t i = 0; i + 1 < cuts_ns_.size(); ++i)
    levels_[0].emplace_back(index, Window{cuts_ns_[i], cuts_ns_[i + 1]});
  while (levels_.back().size() >= kFanOut) {
    std::vector<Totals> sums;
    std::vector<const Totals*> parts;
    for (const Totals& part : levels_.back()) {
      parts.push_back(&part);
      if (parts.size() == kFanOut) sums.emplace_back(index, std::exchange(parts, {}));
    }
    levels_.push_back(std::move(sums));
  }
}

Intervals::Intervals(const TimelineIndex& index, Restoring& restore) : index_(index) {
  restore(cuts_ns_, levels_);
}

Intervals::~Intervals() = default;

void Intervals::store(Storing& store) const { store(cuts_ns_, levels_); }

Intervals::Totals Intervals::totals(int64_t from_ns, int64_t to_ns) const {
  const auto cuts_before = [&](int64_t time_ns) -> size_t {
    return std::lower_bound(cuts_ns_.begin(), cuts_ns_.end(), time_ns) - cuts_ns_.begin();
  };
  const size_t first = cuts_before(from_ns), end = cuts_before(to_ns);
  const bool is_cut = first < end;
  const Totals head(index_, {from_ns, is_cut ? cuts_ns_[first] : to_ns});
  std::vector<const Totals*> parts{&head};
  for (size_t slice = first; slice + 1 < end;) {
    size_t level = 0, width = 1;
    for (; slice % (width * kFanOut) == 0 && slice + width * kFanOut < end; ++level)
      width *= kFanOut;
    parts.push_back(&levels_[level][slice / width]);
    slice += width;
  }
  std::optional<Totals> tail;
  if (is_cut) parts.push_back(&tail.emplace(index_, Window{cuts_ns_[end - 1], to_ns}));
  return {index_, parts};
}

std::vector<NameTotals> Intervals::names(int64_t from_ns, int64_t to_ns) const {
  std::vector<NameTotals> all = std::move(totals(from_ns, to_ns).names());
  put_longest_first(all);
  return all;
}

Value Intervals::statistics(int64_t from_ns, int64_t to_ns, size_t most_names) const {
  // Nothing is known of the time before the trace's first event, or after its last.
  LodNode all;
  for (const TimelineLane& lane : index_.lanes) all.merge(lane.entries.all());
  const Window recorded{std::max(from_ns, all.start_ns), std::min(to_ns, all.end_ns)};
  Totals whole = totals(from_ns, to_ns);
  Object fields = whole.fields(index_, recorded);
  fields.emplace_back("name_count", whole.names().size());
  fields.emplace_back("rest", name_fields(cut_rest(index_, whole.names(), most_names)));
  fields.emplace_back("names", name_fields(whole.names()));
  fields.emplace_back("calls_at_edges", calls_at_edges(index_, from_ns, to_ns));
  return fields;
}

}  // namespace igt
