// A trace laid out in lanes, for the viewer. See docs/architecture.md.
#pragma once

#include <bitset>
#include <memory>
#include <tuple>

#include "analysis/summary/summary.h"
#include "analysis/table.h"
#include "analysis/timeline/host_lines.h"
#include "base/storing.h"
#include "trace/index/lane.h"
#include "trace/trace.h"

namespace igt {

// In the order of the rows.
enum class LaneKind : uint8_t {
  kCall,
  kInnerCall,  // of an API's second interface, such as the CUDA driver
  kRunning,
  kWaiting,
  kRange,
  kMark,
  kCollective,  // from a rank's arrival to that of the last; its correlation is the collective's
  kError,       // of igt mem; its row is a place in the report's errors, and its batch their count
  kCopy,
  kMemset,
  kMap,
  kMigration,
  kKernel,
  kCurve
};

struct LaneKey {
  DeviceId device = 0;
  ProcessId process = 0;
  uint32_t context = 0;
  uint32_t id = 0;  // of a thread, a stream or a metric's name
  LaneKind kind = LaneKind::kCurve;
  Direction direction = Direction::kNone;
  Api api = Api::kNone;
  uint8_t depth = 0;  // of a range

  // Stands for every thread or stream past the limit on lanes.
  static constexpr uint32_t kOthers = UINT32_MAX;

  auto parts() const { return std::tie(device, process, context, id, kind, direction, api, depth); }
  bool operator==(const LaneKey& other) const { return parts() == other.parts(); }

  bool is_call() const { return kind <= LaneKind::kInnerCall; }
  bool is_sample() const { return kind == LaneKind::kRunning || kind == LaneKind::kWaiting; }
  bool is_of_device() const { return kind >= LaneKind::kCopy || device != 0; }
  bool is_work() const { return kind >= LaneKind::kCopy && kind <= LaneKind::kKernel; }
  bool keeps_device_busy() const {
    return kind == LaneKind::kKernel || kind == LaneKind::kCopy || kind == LaneKind::kMemset;
  }
  uint64_t link_space() const { return link_space_of(process, api); }
};

struct TimelineLane {
  LaneKey key;
  uint8_t tier;  // events of one key that overlap lie in several lanes
  Lane entries;
};

using LaneKinds = std::bitset<static_cast<size_t>(LaneKind::kCurve) + 1>;

struct NameUse {
  int64_t events = 0;
  Category category = Category::kOther;  // of a call
  LaneKinds kinds;                       // a range and a mark may have one name
};

// What a kernel's page needs of the summary, which takes ten times the memory.
struct KernelFacts {
  int64_t total_ns = 0;
  DeviceLimits limits;  // zero where they or its registers are not known
  BlockNeeds needs;     // of its slowest launch
};

struct CurveFacts {
  std::string name, unit;
  Method method = Method::kSampled;

  template <class Self>
  static auto stored_fields(Self& self) {
    return std::tie(self.name, self.unit, self.method);
  }
};

struct TimelineIndex {
  std::unique_ptr<PageFile> file;
  std::vector<TimelineLane> lanes;
  std::vector<NameUse> names;                       // by id
  std::vector<std::optional<KernelFacts>> kernels;  // by the id of their name
  std::vector<CurveFacts> curves;                   // by the id in a lane's key
  std::vector<ExtraName> extra_names;               // by id, from kFirstExtraName
  std::vector<Window> pauses;                       // by time; none touches the next
  int64_t events = 0, untimed = 0;
  int64_t points_left_out = 0, collectives_left_out = 0;  // past the limits

  std::string name(const Catalog& catalog, uint32_t id) const {
    return id < kFirstExtraName ? catalog.name(id) : extra_names[id - kFirstExtraName].name;
  }

  // How the report names a library's kernel. Empty for any other name.
  std::string label(const Catalog& catalog, uint32_t id) const;

  // None for an extra name.
  LaneKinds kinds_named(uint32_t id) const { return id < names.size() ? names[id].kinds : 0; }

  // 0 for an id that does not exist.
  int64_t events_named(uint32_t id) const {
    if (id < names.size()) return names[id].events;
    const uint32_t place = id - kFirstExtraName;
    return place < extra_names.size() ? extra_names[place].events : 0;
  }

  // The ids that events have, in order.
  std::vector<uint32_t> used_names() const;

  template <class Self>
  static auto stored_fields(Self& self) {
    return std::tie(self.names, self.kernels, self.curves, self.extra_names, self.pauses,
                    self.events, self.untimed, self.points_left_out, self.collectives_left_out);
  }
};

// All but its file.
void store_index(const TimelineIndex& index, Storing& store);
TimelineIndex restore_index(Fd file, Restoring& restore);

// Reads the trace. `summary` is called after most of the work, and gives that trace's.
TimelineIndex index_timeline(Trace& trace, const std::function<void(double share)>& on_progress,
                             const std::function<const Summary&()>& summary);

}  // namespace igt
