#include "analysis/timeline/timeline_index.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/counters/curve_list.h"
#include "analysis/mem/mem_words.h"
#include "analysis/mem/memory_peaks.h"
#include "analysis/mem/verdict.h"
#include "analysis/timeline/collective_waits.h"
#include "base/cpp_names.h"
#include "gpu/library_kernels.h"

namespace igt {
namespace {

constexpr size_t kKeyLimit = 1 << 13, kTierLimit = 8, kCurveLimit = 1 << 10;
constexpr int64_t kOverlapShare = 8;  // less of the shorter event than this is rounding

struct HashOfKey {
  size_t operator()(const LaneKey& key) const {
    const uint64_t low = uint64_t{key.id} << 16 | static_cast<uint64_t>(key.kind) << 8 | key.depth;
    return low ^
           (uint64_t{key.process} << 32 | key.device << 16 | key.context) * 0x9E3779B97F4A7C15;
  }
};

LaneKind lane_kind_of(WorkKind kind) {
  constexpr std::array kKinds{LaneKind::kKernel, LaneKind::kCopy, LaneKind::kMemset,
                              LaneKind::kMigration, LaneKind::kMap};
  return kKinds.at(static_cast<size_t>(kind));
}

// A damaged row can hold any number.
template <class Row>
uint32_t name_of(const Row& row) {
  return row.name < kIdLimit ? row.name : kOtherName;
}

class Indexer {
 public:
  explicit Indexer(const Catalog& catalog)
      : catalog_(catalog), origin_ns_(catalog.origin_ns()), finder_(catalog, index_.extra_names) {
    index_.file = std::make_unique<PageFile>();
    memory_.watch([this](const MemoryLedger::Change& change) {
      const int64_t time_ns = change.time_ns - origin_ns_;
      end_memory_step(change.place.device, time_ns);
      held_[change.place.device] = {time_ns, 0, static_cast<double>(change.held_bytes)};
    });
  }

  template <class Row>
  void add_all(const std::vector<Row>& rows, size_t batch) {
    batch_ = static_cast<uint32_t>(batch);
    for (row_ = 0; row_ < rows.size(); ++row_) add(rows[row_]);
  }

  TimelineIndex finish(Trace& trace, const Summary& summary) {
    std::set<std::string> sampled;
    for (const CurveFacts& curve : index_.curves) sampled.insert(curve.name);
    for_each_exact_point(trace, summary, sampled, [&](const MetricPoint& point) {
      const uint32_t id = curve_id({point.metric, point.value.unit, Method::kExact});
      if (point.value.method != Method::kExact && id < kCurveLimit)
        index_.curves[id].method = point.value.method;
      add_point(point.device, id,
                {point.start_ns - origin_ns_, point.duration_ns, point.value.value});
    });
    add_kernel_facts(summary);
    add_collective_waits();
    if (summary.facts[fact::kMemoryCheck]) add_errors(MemCheck(summary).triaged.errors);
    const bool is_exact = memory_.result().exact;
    while (!held_.empty()) end_memory_step(held_.begin()->first, end_ns_);
    if (const auto known = curve_ids_.find(kMemory); known != curve_ids_.end() && !is_exact)
      index_.curves[known->second].method = Method::kEstimated;
    drop_library_threads();
    for (TimelineLane& lane : index_.lanes) lane.entries.finish();
    count_samples();
    add_pauses();
    return std::move(index_);
  }

 private:
  static constexpr const char* kMemory = "device_memory";

  struct Tier {
    uint32_t lane;
    int64_t start_ns, end_ns;  // of the event in it that ends last
  };

  template <class Row>
  void add(const Row& /*row*/) {}

  void add(const Work& work) {
    if (work.kind > WorkKind::kLast) return;
    if (!work.timed()) return void(++index_.untimed);
    const bool has_direction = work.kind == WorkKind::kCopy || work.kind == WorkKind::kMigration;
    const LaneKey key{work.device,
                      work.process,
                      work.context,
                      work.stream,
                      lane_kind_of(work.kind),
                      has_direction ? work.direction : Direction::kNone,
                      work.api};
    const int64_t start_ns = host_time_ns(catalog_, work.device, work.start_ns);
    collectives_.add(work, key, add_event(key, start_ns, work, work.correlation));
  }

  void add(const Call& call) {
    const uint32_t id = name_of(call);
    if (id >= call_kinds_.size()) call_kinds_.resize(id + 1);
    auto& kind = call_kinds_[id];
    if (!kind) {
      const std::string name = catalog_.name(id);
      kind = api_function(name).interface == 0 ? LaneKind::kCall : LaneKind::kInnerCall;
      use_of(id).category = call.category;
    }
    add_event({0, call.process, 0, call.thread, *kind, Direction::kNone, call.api}, call.start_ns,
              call, call.correlation);
  }

  void add(const Range& range) {
    LaneKey key{0, range.process, 0, range.thread, LaneKind::kMark};
    if ((range.flags & Range::kMark) == 0) {
      const auto [depth, is_new] = depths_.try_emplace(range.scope);
      if (is_new) depth->second = static_cast<uint8_t>(catalog_.path(range.scope).size());
      key.kind = LaneKind::kRange;
      key.depth = depth->second;
    }
    collectives_.add(range, key, add_event(key, range.start_ns, range, 0));
  }

  void add(const HostSample& sample) {
    const uint32_t line = finder_.line_of(sample.stack);
    if (index_.extra_names[line].is_own) shown_threads_.insert({sample.process, sample.thread});
    place({0, sample.process, 0, sample.thread,
           sample.state == HostSample::kRunning ? LaneKind::kRunning : LaneKind::kWaiting},
          {sample.start_ns - origin_ns_, sample.duration_ns,
           static_cast<double>(sample.duration_ns), kFirstExtraName + line, 0, batch_, row_});
  }

  void add_kernel_facts(const Summary& summary) {
    index_.kernels.resize(index_.names.size());
    for (uint32_t id = 0; id < index_.names.size(); ++id) {
      if (index_.names[id].events == 0) continue;
      const auto found =
          summary.work.find({WorkKind::kKernel, Direction::kNone, catalog_.name(id)});
      if (found == summary.work.end()) continue;
      const WorkStats& stats = found->second;
      const bool is_known = (stats.slowest.flags & Work::kHasRegisters) != 0;
      index_.kernels[id] = {total_ns_of(stats), is_known ? stats.limits : DeviceLimits(),
                            launch_facts_of(stats.slowest).needs()};
    }
  }

  void place_named(const LaneKey& key, Datum entry, const std::string& name) {
    const auto [known, is_new] = extra_ids_.try_emplace(name, index_.extra_names.size());
    if (is_new) index_.extra_names.push_back({name});
    ++index_.extra_names[known->second].events;
    entry.name = kFirstExtraName + known->second;
    end_ns_ = std::max(end_ns_, entry.end_ns());
    place(key, entry);
  }

  void add_collective_waits() {
    collectives_.finish([&](const LaneKey& key, const Datum& wait, std::optional<uint32_t> last) {
      place_named(key, wait, last ? fmt::format("waits for rank {}", *last) : "last to arrive");
    });
    index_.collectives_left_out = collectives_.left_out();
  }

  // Those of one launch share a mark.
  void add_errors(const std::vector<MemError>& errors) {
    for (uint32_t first = 0, end = 0; first < errors.size(); first = end) {
      const MemError& error = errors[first];
      while (end < errors.size() && errors[end].time_ns == error.time_ns) ++end;
      const std::string culprit =
          error.kernel.empty() ? error.call : short_function_name(error.kernel);
      const std::string name =
          term_for(error.first.kind).words + (culprit.empty() ? "" : " in " + culprit) +
          (end - first > 1 ? fmt::format(", and {} more", end - first - 1) : "");
      place_named({0, 0, 0, 0, LaneKind::kError}, {error.time_ns, 0, 0, 0, 0, end - first, first},
                  name);
      ++index_.events;
    }
  }

  // The pools of drivers and libraries would bury the threads that matter.
  void drop_library_threads() {
    std::vector<TimelineLane>& lanes = index_.lanes;
    for (const TimelineLane& lane : lanes) {
      if (lane.key.is_call() || lane.key.id == LaneKey::kOthers)
        shown_threads_.insert({lane.key.process, lane.key.id});
    }
    const auto is_dropped = [&](const TimelineLane& lane) {
      return lane.key.is_sample() && shown_threads_.count({lane.key.process, lane.key.id}) == 0;
    };
    lanes.erase(std::remove_if(lanes.begin(), lanes.end(), is_dropped), lanes.end());
  }

  void count_samples() {
    for (const TimelineLane& lane : index_.lanes) {
      if (!lane.key.is_sample()) continue;
      index_.events += lane.entries.all().count;
      LaneCursor cursor(lane.entries, {});
      while (const Datum* entry = cursor.next())
        ++index_.extra_names[entry->name - kFirstExtraName].events;
    }
  }

  void add_pauses() {
    std::vector<Window>& pauses = index_.pauses;
    for (const auto& [start_ns, pause] : catalog_.pauses()) {
      const Window own{start_ns - origin_ns_, start_ns - origin_ns_ + pause.duration_ns};
      if (!pauses.empty() && own.from_ns <= pauses.back().to_ns) {
        pauses.back().to_ns = std::max(pauses.back().to_ns, own.to_ns);
      } else if (pause.duration_ns > 0) {
        pauses.push_back(own);
      }
    }
  }

  void add(const MemoryEvent& event) { memory_.add(event); }

  void add(const CurvePoint& point) {
    const auto [id, is_new] = sampled_ids_.try_emplace(point.metric);
    if (is_new) id->second = curve_id({catalog_.name(point.metric), catalog_.name(point.unit)});
    add_point(point.device, id->second,
              {point.start_ns - origin_ns_, point.duration_ns, point.value.value()});
  }

  NameUse& use_of(NameId name) {
    if (name >= index_.names.size()) index_.names.resize(name + 1);
    return index_.names[name];
  }

  template <class Row>
  Datum add_event(const LaneKey& key, int64_t start_ns, const Row& row, uint32_t correlation) {
    const Datum entry{start_ns - origin_ns_,
                      row.duration_ns,
                      static_cast<double>(row.duration_ns),
                      name_of(row),
                      correlation,
                      batch_,
                      row_};
    NameUse& use = use_of(entry.name);
    ++use.events;
    use.kinds.set(static_cast<size_t>(key.kind));
    ++index_.events;
    end_ns_ = std::max(end_ns_, entry.end_ns());
    place(key, entry);
    return entry;
  }

  uint32_t curve_id(CurveFacts facts) {
    if (const auto known = curve_ids_.find(facts.name); known != curve_ids_.end())
      return known->second;
    const auto id = static_cast<uint32_t>(index_.curves.size());
    if (id == kCurveLimit) return id;
    curve_ids_[facts.name] = id;
    index_.curves.push_back(std::move(facts));
    return id;
  }

  void add_point(DeviceId device, uint32_t id, const Datum& point) {
    if (id >= kCurveLimit) return void(++index_.points_left_out);
    if (std::abs(point.value) < 1e100) place({device, 0, 0, id}, point);
  }

  void end_memory_step(DeviceId device, int64_t end_ns) {
    const auto open = held_.find(device);
    if (open == held_.end()) return;
    open->second.duration_ns = std::max<int64_t>(0, end_ns - open->second.start_ns);
    add_point(device, curve_id({kMemory, "bytes", Method::kExact}), open->second);
    held_.erase(open);
  }

  void place(LaneKey key, const Datum& entry) {
    auto found = tiers_.find(key);
    if (found == tiers_.end() && tiers_.size() >= kKeyLimit) {
      if (key.kind == LaneKind::kCurve && tiers_.size() >= 2 * kKeyLimit)
        return void(++index_.points_left_out);
      if (key.kind != LaneKind::kCurve) {
        key.id = LaneKey::kOthers;
        key.context = key.depth = 0;
      }
      if (tiers_.size() >= 2 * kKeyLimit) key = {0, 0, 0, LaneKey::kOthers, key.kind};
    }
    if (found == tiers_.end()) found = tiers_.try_emplace(key).first;
    std::vector<Tier>& tiers = found->second;
    const size_t most = key.kind == LaneKind::kCurve ? 1 : kTierLimit;
    size_t number = 0;
    while (number < tiers.size() && number + 1 < most && overlaps(tiers[number], entry)) ++number;
    if (number == tiers.size()) {
      tiers.push_back({static_cast<uint32_t>(index_.lanes.size()), 0, INT64_MIN});
      index_.lanes.push_back({key, static_cast<uint8_t>(number), Lane(*index_.file)});
    }
    Tier& tier = tiers[number];
    if (entry.end_ns() > tier.end_ns) tier = {tier.lane, entry.start_ns, entry.end_ns()};
    index_.lanes[tier.lane].entries.add(entry);
  }

  static bool overlaps(const Tier& tier, const Datum& entry) {
    const int64_t shared_ns =
        std::min(tier.end_ns, entry.end_ns()) - std::max(tier.start_ns, entry.start_ns);
    return shared_ns > std::min(tier.end_ns - tier.start_ns, entry.duration_ns) / kOverlapShare;
  }

  const Catalog& catalog_;
  const int64_t origin_ns_;
  TimelineIndex index_;
  LineFinder finder_;
  CollectiveWaits collectives_{catalog_};
  std::unordered_map<std::string, uint32_t> extra_ids_;
  std::set<std::pair<uint32_t, uint32_t>> shown_threads_;  // with their processes
  uint32_t batch_ = 0, row_ = 0;
  int64_t end_ns_ = 0;
  std::unordered_map<LaneKey, std::vector<Tier>, HashOfKey> tiers_;
  std::vector<std::optional<LaneKind>> call_kinds_;  // by name
  std::unordered_map<uint32_t, uint8_t> depths_;     // by scope
  std::unordered_map<uint32_t, uint32_t> sampled_ids_;
  std::map<std::string, uint32_t> curve_ids_;
  MemoryPeaks memory_;
  std::map<uint32_t, Datum> held_;  // by device: since its last change
};

}  // namespace

std::string TimelineIndex::label(const Catalog& catalog, uint32_t id) const {
  if (id >= kernels.size() || !kernels[id]) return "";
  const std::string text = catalog.name(id), shown = display_name(text);
  return shown != text ? shown : "";
}

std::vector<uint32_t> TimelineIndex::used_names() const {
  std::vector<uint32_t> ids;
  for (const auto& [first, count] :
       {std::pair(0U, names.size()), std::pair(kFirstExtraName, extra_names.size())}) {
    for (uint32_t id = first; id < first + count; ++id) {
      if (events_named(id) > 0) ids.push_back(id);
    }
  }
  return ids;
}

void store_index(const TimelineIndex& index, Storing& store) {
  store(index, index.lanes.size());
  for (const TimelineLane& lane : index.lanes) store(lane.key, lane.tier, lane.entries);
}

TimelineIndex restore_index(Fd file, Restoring& restore) {
  TimelineIndex index;
  index.file = std::make_unique<PageFile>(std::move(file));
  size_t lanes = 0;
  restore(index, lanes);
  while (index.lanes.size() < lanes) {
    TimelineLane& lane = index.lanes.emplace_back(TimelineLane{{}, 0, Lane(*index.file)});
    restore(lane.key, lane.tier, lane.entries);
  }
  return index;
}

TimelineIndex index_timeline(Trace& trace, const std::function<void(double)>& on_progress,
                             const std::function<const Summary&()>& summary) {
  Indexer indexer(trace.catalog());
  trace.read_numbered([&](const Rows& rows, size_t batch) {
    std::visit([&](const auto& table) { indexer.add_all(table, batch); }, rows);
    on_progress(static_cast<double>(batch + 1) / static_cast<double>(trace.batch_count()));
  });
  return indexer.finish(trace, summary());
}

}  // namespace igt
