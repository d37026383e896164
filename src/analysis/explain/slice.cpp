#include "analysis/explain/slice.h"

#include "base/clock.h"
#include "base/strings.h"
#include "gpu/collectives.h"
#include "trace/timeline.h"

namespace igt {
namespace {

constexpr size_t kEventsInSlice = 1 << 20;

CallTraits call_traits_of(const std::string& name) {
  const auto has = [&](std::initializer_list<const char*> words) {
    return std::any_of(words.begin(), words.end(),
                       [&](const char* word) { return contains(name, word); });
  };
  return {has({"Free", "Release", "Destroy", "Unmap", "Unregister"}), has({"Async"}),
          !has({"StreamWait", "CtxWaitEvent", "clEnqueue"})};
}

int64_t blocks_of(const Shape& shape) {
  const double blocks =
      static_cast<double>(shape.grid_x) * std::max(shape.grid_y, 1U) * std::max(shape.grid_z, 1U);
  return static_cast<int64_t>(std::min(blocks, 1e18));
}

void give_steps_their_ops(Slice& slice) {
  for (Step& step : slice.steps) step.op = kNoIndex;
  for (auto i = static_cast<Index>(slice.ops.size()); i-- > 0;) {
    if (slice.ops[i].step != kNoIndex) slice.steps[slice.ops[i].step].op = i;
  }
}

class Collector {
 public:
  Collector(const Catalog& catalog, const std::function<void(Slice&)>& visit) : visit_(visit) {
    slice_.catalog = &catalog;
  }

  void reach(const Event& event) {
    // What follows a pause is explained as a run of its own.
    const int64_t resumed_ns = slice_.catalog->resumed_ns(event.time_ns);
    if (event.run > run_ || resumed_ns > resumed_ns_) {
      end_run();
      run_ = std::max(run_, event.run);
      resumed_ns_ = resumed_ns;
    }
    const Slice& held = slice_;
    if (launches_.size() + held.ops.size() + held.migrations.size() + held.ranges.size() >=
        kEventsInSlice) {
      hand_over(false);
    }
  }

  void add(const Range& range) { slice_.ranges.push_back(range); }

  void add(const Call& call) {
    if (call.category == Category::kOther || call.category > Category::kLast) return;
    const auto [known, is_new] = call_traits_.try_emplace(call.name);
    if (is_new) known->second = call_traits_of(slice_.catalog->name(call.name));
    if (call.category == Category::kWait && !known->second.holds_host) return;

    // Some tools list a driver's call inside the runtime's. Its work is then the outer one's.
    auto& steps = slice_.steps;
    Index& last = last_in_thread_.try_emplace(thread_of(call), kNoIndex).first->second;
    if (last == kNoIndex || call.start_ns + call.duration_ns > steps[last].end_ns() ||
        call.start_ns >= steps[last].end_ns()) {
      last = static_cast<Index>(steps.size());
      steps.push_back({call.start_ns, call.duration_ns, call.name, call.scope, call.process,
                       call.thread, call.stream, kNoIndex, call.category, known->second});
    }
    launches_.emplace_back(call.correlation != 0 ? launch_key_of(call) : 0, last);
  }

  void add(const Work& work, int64_t start_ns) {
    if (!work.timed() || work.kind > WorkKind::kLast) return;
    const bool kernel = work.kind == WorkKind::kKernel;
    Op op{};
    op.start_ns = start_ns;
    op.size = kernel ? blocks_of(work.shape) : work.bytes;
    std::tie(op.duration_ns, op.name, op.scope, op.process, op.device, op.stream) =
        std::tie(work.duration_ns, work.name, work.scope, work.process, work.device, work.stream);
    std::tie(op.api, op.kind, op.direction) = std::tie(work.api, work.kind, work.direction);
    std::tie(op.operation, op.opens) = std::tie(work.operation, work.opens);
    op.step = kNoIndex;
    std::tie(op.use, op.kernel) = kernel ? kind_of(work.name) : Kind(Use::kCopy, {});
    slice_.framework = std::max(slice_.framework, op.kernel.framework);
    op.pageable = work.source == MemoryKind::kPageable || work.target == MemoryKind::kPageable;
    op.in_graph = work.graph != 0;
    if (work.kind == WorkKind::kMigration) return slice_.migrations.push_back(op);

    if (work.kind != WorkKind::kMap) {
      op.idle_before_ns =
          splitters_[work.device].add(op.use, work.start_ns, work.start_ns + work.duration_ns);
    }
    if (lanes_.size() == kEventsInSlice) lanes_.clear();
    op.lane =
        lanes_.try_emplace({work.process, work.device, work.context, work.stream}, lanes_.size())
            .first->second;
    slice_.ops.push_back(op);
    op_keys_.push_back(work.correlation != 0 ? launch_key_of(work) : 0);
  }

  void end_run() {
    hand_over(true);
    for (auto& [device, splitter] : splitters_) splits_[device].merge(splitter.finish());
    splitters_.clear();
  }

  std::map<uint32_t, TimeSplit> take_splits() { return std::move(splits_); }

 private:
  using Kind = std::pair<Use, KernelKind>;

  Kind kind_of(NameId kernel) {
    const auto [known, is_new] = kinds_.try_emplace(kernel);
    if (!is_new) return known->second;
    const std::string name = slice_.catalog->name(kernel);
    return known->second = {is_collective(name) ? Use::kCommunication : Use::kCompute,
                            kind_of_kernel(name)};
  }

  void link_launches() {
    std::sort(launches_.begin(), launches_.end());
    for (size_t i = 0; i < op_keys_.size(); ++i) {
      const uint64_t key = op_keys_[i];
      const auto found = std::lower_bound(launches_.begin(), launches_.end(), std::pair(key, 0));
      if (key != 0 && found != launches_.end() && found->first == key) {
        slice_.ops[i].step = found->second;
      }
    }
  }

  // A device's clock can put its work before the calls that launched it.
  void undo_skew() {
    std::map<uint32_t, std::vector<int64_t>> leads;
    for (const Op& op : slice_.ops) {
      if (op.step != kNoIndex) leads[op.device].push_back(slice_.launch_ns(op) - op.start_ns);
    }
    std::map<uint32_t, int64_t> shifts;
    for (auto& [device, values] : leads) {
      const int64_t lead_ns = quantile_of(values, 0.999);
      if (lead_ns > 0 && lead_ns < kSecond) shifts[device] = lead_ns;
    }
    if (shifts.empty()) return;
    for (Op& op : slice_.ops) op.start_ns += shifts[op.device];
    std::stable_sort(slice_.ops.begin(), slice_.ops.end(),
                     [](const Op& a, const Op& b) { return a.start_ns < b.start_ns; });
  }

  void hand_over(bool ends_run) {
    link_launches();
    undo_skew();
    give_steps_their_ops(slice_);
    slice_.ends_run = ends_run;
    slice_.run = run_;
    visit_(slice_);
    slice_.starts_run = ends_run;
    slice_.steps.clear();
    slice_.ops.clear();
    slice_.migrations.clear();
    slice_.ranges.clear();
    launches_.clear();
    op_keys_.clear();
    last_in_thread_.clear();
  }

  const std::function<void(Slice&)>& visit_;
  Slice slice_;
  uint16_t run_ = 0;
  int64_t resumed_ns_ = 0;
  std::vector<std::pair<uint64_t, Index>> launches_;  // the step of each launch key
  std::vector<uint64_t> op_keys_;
  std::unordered_map<uint64_t, Index> last_in_thread_;
  std::unordered_map<uint32_t, CallTraits> call_traits_;
  std::unordered_map<uint32_t, Kind> kinds_;
  std::map<std::array<uint32_t, 4>, uint32_t> lanes_;
  std::map<uint32_t, TimeSplitter> splitters_;
  std::map<uint32_t, TimeSplit> splits_;
};

}  // namespace

Slice part_of(const Slice& whole, int64_t from_ns, int64_t to_ns) {
  Slice part;
  std::tie(part.catalog, part.run, part.framework, part.host) =
      std::tie(whole.catalog, whole.run, whole.framework, whole.host);
  const auto copy = [&](const auto& rows, auto& kept, int64_t first_ns) {
    const auto first = first_from(rows, first_ns);
    kept.assign(first, std::max(first, first_from(rows, to_ns)));
    return static_cast<Index>(first - rows.begin());
  };
  copy(whole.ops, part.ops, from_ns);
  copy(whole.migrations, part.migrations, from_ns);
  for (const Op& op : part.ops) from_ns = std::min(from_ns, whole.launch_ns(op));
  const Index skipped = copy(whole.steps, part.steps, from_ns);
  copy(whole.ranges, part.ranges, from_ns);
  for (Op& op : part.ops) {
    const bool has_step =
        op.step != kNoIndex && op.step - skipped < static_cast<Index>(part.steps.size());
    op.step = has_step ? op.step - skipped : kNoIndex;
    op.idle_before_ns = std::min(op.idle_before_ns, op.start_ns - from_ns);
  }
  give_steps_their_ops(part);
  return part;
}

std::map<uint32_t, TimeSplit> for_each_slice(Trace& trace,
                                             const std::function<void(Slice&)>& visit) {
  Collector collector(trace.catalog(), visit);
  for_each_in_time_order(trace, [&](const Event& event) {
    collector.reach(event);
    if (const auto* call = std::get_if<Call>(&event.row)) collector.add(*call);
    if (const auto* work = std::get_if<Work>(&event.row)) collector.add(*work, event.time_ns);
    const auto* range = std::get_if<Range>(&event.row);
    if (range != nullptr && (range->flags & Range::kMark) == 0) collector.add(*range);
  });
  collector.end_run();
  return collector.take_splits();
}

}  // namespace igt
