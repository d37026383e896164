#include "analysis/timeline/layout.h"

#include <fmt/core.h>

#include <numeric>

#include "analysis/counters/counter_report.h"
#include "base/strings.h"
#include "format/device_label.h"
#include "gpu/sensors/gauges.h"

namespace igt {
namespace {

using Kind = TimelineRow::Kind;
using Lanes = std::vector<uint32_t>;

std::string label_of(const LaneKey& key) {
  static const Words words{nullptr,
                           nullptr,
                           "Host running",
                           "Host waiting",
                           "Ranges",
                           "Marks",
                           "Waiting for ranks",
                           "Memory errors",
                           "Copies",
                           "Memsets",
                           "Maps",
                           "Migrations",
                           "Compute"};
  const auto kind = static_cast<size_t>(key.kind);
  const char* title = key.is_call() ? traits_of(key.api).interfaces[kind].title : words[kind];
  const char* way = word_of(key.direction);
  return (title != nullptr ? title : "API") + (way != nullptr ? " " + std::string(way) : "");
}

std::string numbered(const std::string& what, uint32_t id) {
  return id == LaneKey::kOthers ? what + "s past the limit" : fmt::format("{} {}", what, id);
}

struct CurvePlace {
  enum Group : uint8_t { kMain, kSensors, kCounters };

  Group group;
  size_t rank;
  std::string name;

  bool operator<(const CurvePlace& other) const {
    return std::tie(group, rank, name) < std::tie(other.group, other.rank, other.name);
  }
};

// A few curves are shown at once, and the rest lie in folded groups.
CurvePlace place_of_curve(const std::string& name) {
  static const Words main{"power",           "temperature", "sm_clock",           "throttle",
                          "dram_throughput", "l2_hit_rate", "achieved_occupancy", "device_memory",
                          "tensor_memory"};
  if (const auto rank = place_in(main, name)) return {CurvePlace::kMain, *rank, name};
  const bool is_sensor = starts_with(name, "throttled_") || starts_with(name, "rail_") ||
                         std::any_of(kGauges.begin(), kGauges.end(),
                                     [&](const GaugeFacts& each) { return name == each.name; });
  return {is_sensor ? CurvePlace::kSensors : CurvePlace::kCounters, 0, name};
}

class Planner {
 public:
  Planner(const TimelineIndex& index, const Catalog& catalog) : index_(index), catalog_(catalog) {}

  std::vector<TimelineRow> plan() {
    Lanes all(index_.lanes.size());
    std::iota(all.begin(), all.end(), 0);
    auto errors = grouped(all, [](const LaneKey& key) { return key.kind == LaneKind::kError; });
    add_by_kind(-1, errors[true], true);
    auto sides = grouped(errors[false], &LaneKey::is_of_device);
    const auto add_devices = [&] {
      for (const auto& [id, lanes] : grouped(sides[true], &LaneKey::device)) add_device(id, lanes);
    };
    // Ranks are compared by their GPUs, which their many threads would push far down.
    const bool is_job = ranks_in(all).size() > 1;
    if (is_job) add_devices();
    for (const auto& [id, lanes] : grouped(sides[false], &LaneKey::process)) add_process(id, lanes);
    if (!is_job) add_devices();
    return std::move(rows_);
  }

 private:
  template <class KeyOf, class Key = std::decay_t<std::invoke_result_t<KeyOf, const LaneKey&>>>
  std::map<Key, Lanes> grouped(const Lanes& lanes, KeyOf key_of) const {
    std::map<Key, Lanes> groups;
    for (const uint32_t lane : lanes)
      groups[std::invoke(key_of, index_.lanes[lane].key)].push_back(lane);
    return groups;
  }

  int add(std::string label, int parent, Kind kind, Lanes lanes, bool is_stacked = false) {
    rows_.push_back({std::move(label), parent, kind, std::move(lanes), is_stacked});
    return static_cast<int>(rows_.size()) - 1;
  }

  void add_by_kind(int parent, const Lanes& lanes, bool is_stacked) {
    const auto kind_of = [](const LaneKey& key) {
      return std::tuple(key.is_call() ? traits_of(key.api).id_space : UINT8_MAX, key.kind,
                        key.direction);
    };
    for (const auto& [kind, own] : grouped(lanes, kind_of))
      add(label_of(index_.lanes[own[0]].key), parent, Kind::kEvents, own, is_stacked);
  }

  std::set<uint32_t> ranks_in(const Lanes& lanes) const {
    std::set<uint32_t> ranks;
    for (const uint32_t lane : lanes) {
      const Process* process = catalog_.find_process(index_.lanes[lane].key.process);
      if (process != nullptr && process->ranks != 0) ranks.insert(process->rank);
    }
    return ranks;
  }

  std::string pid_of(uint32_t id) const {
    const Process* process = catalog_.find_process(id);
    return process != nullptr ? std::to_string(process->pid) : "(unknown)";
  }

  std::string owner_of(uint32_t id) const {
    const Process* process = catalog_.find_process(id);
    return process != nullptr && process->ranks != 0 ? fmt::format("rank {}", process->rank)
                                                     : "process " + pid_of(id);
  }

  // For a folded row, in which samples and waits would cover everything else.
  Lanes events_in(const Lanes& lanes) const {
    const auto covers = [](const LaneKey& key) {
      return key.is_sample() || key.kind == LaneKind::kCollective;
    };
    return grouped(lanes, covers).begin()->second;
  }

  void add_process(uint32_t id, const Lanes& lanes) {
    const Process* process = catalog_.find_process(id);
    std::string command = process != nullptr ? process->command : "";
    command.erase(0, command.rfind('/', command.find(' ')) + 1);
    const bool has_rank = process != nullptr && process->ranks != 0;
    const std::string start =
        has_rank ? fmt::format("Rank {}, process ", process->rank) : "Process ";
    const int row = add(start + pid_of(id) + (command.empty() ? "" : ": " + command), -1,
                        Kind::kGroup, events_in(lanes));
    for (const auto& [thread, own] : grouped(lanes, &LaneKey::id))
      add_by_kind(add(numbered("Thread", thread), row, Kind::kGroup, events_in(own)), own, true);
  }

  void add_device(uint32_t id, const Lanes& lanes) {
    auto parts = grouped(lanes, [](const LaneKey& key) { return key.is_work(); });
    const std::set<uint32_t> ranks = ranks_in(parts[true]);
    std::string title = device_title(catalog_, id);
    if (ranks.size() == 1) {
      // The rank comes first, so the places where the title has it already are cut.
      const std::string again = fmt::format(" (rank {})", *ranks.begin());
      if (contains(title, again)) title.erase(title.find(again), again.size());
      title = fmt::format("Rank {}, {}", *ranks.begin(), title.substr(0, title.find(", rank ")));
    }
    const int row = add(title, -1, Kind::kGroup, parts[true]);
    auto others =
        grouped(parts[false], [](const LaneKey& key) { return key.kind == LaneKind::kCurve; });
    add_by_kind(row, others[false], true);
    const bool is_shared = grouped(parts[true], &LaneKey::process).size() > 1;
    const auto context_of = [](const LaneKey& key) { return std::pair(key.process, key.context); };
    for (const auto& [context, own] : grouped(parts[true], context_of)) {
      const std::string label =
          context.second != 0 ? numbered("Context", context.second) : "Context";
      add_context(
          add(label + (is_shared ? " of " + owner_of(context.first) : ""), row, Kind::kGroup, own),
          own);
    }
    add_curves(row, others[true]);
  }

  void add_context(int row, const Lanes& lanes) {
    add_by_kind(row, lanes, false);
    const Lanes queued =
        grouped(lanes, [](const LaneKey& key) { return key.kind != LaneKind::kMigration; })[true];
    if (queued.empty()) return;
    const std::string word = traits_of(index_.lanes[queued[0]].key.api).terms.stream;
    const int group = add(word + "s", row, Kind::kGroup, queued);
    for (const auto& [stream, own] : grouped(queued, &LaneKey::id))
      add(numbered(word, stream), group, Kind::kEvents, own, true);
  }

  void add_curves(int device_row, const Lanes& lanes) {
    std::array groups{device_row, -1, -1};
    const auto place_of = [&](const LaneKey& key) {
      return place_of_curve(index_.curves[key.id].name);
    };
    for (const auto& [place, own] : grouped(lanes, place_of)) {
      int& group = groups[place.group];
      if (group < 0) {
        group = add(place.group == CurvePlace::kSensors ? "More sensors" : "More counters",
                    device_row, Kind::kGroup, {});
      }
      add(place.name, group, Kind::kCurve, own);
    }
  }

  const TimelineIndex& index_;
  const Catalog& catalog_;
  std::vector<TimelineRow> rows_;
};

Array levels_of(const TimelineIndex& index, const TimelineRow& row) {
  const auto place_of = [&](uint32_t lane) {
    return row.is_stacked ? index.lanes[lane].key.depth << 8 | index.lanes[lane].tier : 0;
  };
  std::map<int, int> levels;
  for (const uint32_t lane : row.lanes) levels[place_of(lane)];
  int count = 0;
  for (auto& [place, level] : levels) level = count++;
  Array each;
  for (const uint32_t lane : row.lanes) each.emplace_back(levels[place_of(lane)]);
  return each;
}

Object lane_fields(const TimelineIndex& index, const Catalog& catalog, const TimelineLane& lane) {
  const LodNode& all = lane.entries.all();
  Object fields{{"kind", word_of_lane(lane.key.kind)},
                {"device", lane.key.device},
                {"process", lane.key.process},
                {"link_space", lane.key.link_space()},
                {"count", all.count},
                {"start", all.start_ns},
                {"end", all.end_ns}};
  if (lane.key.is_call() || lane.key.is_sample()) fields.emplace_back("thread", lane.key.id);
  const Process* process = catalog.find_process(lane.key.process);
  if (process != nullptr && process->ranks != 0) fields.emplace_back("rank", process->rank);
  if (lane.key.kind != LaneKind::kCurve) return fields;
  const CurveFacts& curve = index.curves[lane.key.id];
  fields.insert(fields.end(), {{"unit", curve.unit},
                               {"method", word_for(curve.method)},
                               {"low", all.lowest},
                               {"high", all.top.value}});
  return fields;
}

}  // namespace

const char* word_of_lane(LaneKind kind) {
  static const Words words{"api",  "api",        "running", "waiting", "range",
                           "mark", "collective", "error",   "copy",    "memset",
                           "map",  "migration",  "kernel",  "curve"};
  return word_in(words, static_cast<size_t>(kind));
}

LaneKinds lanes_called(std::string_view word) {
  LaneKinds kinds;
  for (size_t i = 0; i < kinds.size(); ++i)
    kinds[i] = word.empty() || word == word_of_lane(static_cast<LaneKind>(i));
  return kinds;
}

std::vector<TimelineRow> lay_out(const TimelineIndex& index, const Catalog& catalog) {
  return Planner(index, catalog).plan();
}

Array names_value(const TimelineIndex& index, const Catalog& catalog,
                  const std::vector<uint32_t>& ids) {
  Array names;
  for (const uint32_t id : ids) {
    if (index.events_named(id) == 0) continue;
    const Value category = id < kFirstExtraName ? word_for(index.names[id].category)
                           : index.extra_names[id - kFirstExtraName].is_own ? "own"
                                                                            : "library";
    const LaneKinds kinds = index.kinds_named(id);
    Array words;
    for (size_t i = 0; i < kinds.size(); ++i) {
      if (kinds[i]) words.emplace_back(word_of_lane(static_cast<LaneKind>(i)));
    }
    names.emplace_back(Array{id, index.name(catalog, id), index.events_named(id), category,
                             std::move(words), index.label(catalog, id)});
  }
  return names;
}

Value layout_value(const TimelineIndex& index, const std::vector<TimelineRow>& rows,
                   const Catalog& catalog, size_t most_names) {
  Array row_values, lanes, devices, pauses;
  for (const TimelineRow& row : rows) {
    row_values.emplace_back(Object{{"label", row.label},
                                   {"parent", row.parent},
                                   {"kind", word_at(row.kind, {"group", "events", "curve"})},
                                   {"lanes", Array(row.lanes.begin(), row.lanes.end())},
                                   {"levels", levels_of(index, row)}});
  }
  for (const TimelineLane& lane : index.lanes)
    lanes.emplace_back(lane_fields(index, catalog, lane));
  std::vector<uint32_t> ids = index.used_names();
  if (ids.size() > most_names) {
    std::stable_sort(ids.begin(), ids.end(), [&](uint32_t a, uint32_t b) {
      return index.events_named(a) > index.events_named(b);
    });
    ids.resize(most_names);
  }
  for (const Window& pause : index.pauses)
    pauses.emplace_back(Array{pause.from_ns, pause.to_ns - pause.from_ns});
  for (const auto& [id, device] : catalog.devices())
    devices.emplace_back(Array{id, device_label(catalog, id)});
  return Object{{"events", index.events},
                {"untimed", index.untimed},
                {"rows", row_values},
                {"lanes", lanes},
                {"names", names_value(index, catalog, ids)},
                {"devices", devices},
                {"pauses", pauses},
                {"points_left_out", index.points_left_out},
                {"collectives_left_out", index.collectives_left_out}};
}

}  // namespace igt
