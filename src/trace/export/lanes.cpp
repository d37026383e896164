#include "trace/export/lanes.h"

#include <fmt/core.h>

#include "format/device_label.h"

namespace igt {
namespace {

constexpr uint32_t kMostCopies = 64;
constexpr size_t kLongestName = 200;

template <class Row>
uint64_t flow_of(const Row& row) {
  return row.correlation != 0 ? uint64_t{row.process} << 32 | row.correlation : 0;
}

}  // namespace

Lanes::Lane& Lanes::lane(Kind kind, uint32_t owner, ProcessId process, uint32_t number,
                         uint32_t copy) {
  const auto [entry, is_new] = lanes_.try_emplace({kind, owner, process, number, copy});
  Lane& lane = entry->second;
  lane.is_new = is_new;
  lane.is_new_group = false;
  if (!is_new) return lane;
  const bool on_device = kind >= Kind::kStream;
  const auto group = groups_.try_emplace({on_device, owner}, groups_.size() + 1);
  lane.id = static_cast<uint32_t>(lanes_.size());
  lane.group = group.first->second;
  lane.is_new_group = group.second;
  const Device* device = catalog_.find_device(owner);
  const Process* host = catalog_.find_process(process);
  const uint32_t pid = host != nullptr ? host->pid : 0;
  if (on_device) {
    lane.group_name = device != nullptr ? device_title(catalog_, owner) : "Counters";
  } else {
    lane.group_name =
        fmt::format("{} ({})", host != nullptr ? host->command.substr(0, kLongestName) : "", pid);
  }
  lane.name = kind == Kind::kCurve    ? catalog_.name(number)
              : kind == Kind::kStream ? fmt::format("Stream {} of {}", number, pid)
              : kind == Kind::kCalls  ? fmt::format("Thread {}: calls", number)
                                      : fmt::format("Thread {}: ranges", number);
  if (copy > 0) lane.name += fmt::format(" ({})", copy + 1);
  return lane;
}

const Lanes::Lane& Lanes::fit(Kind kind, uint32_t owner, ProcessId process, uint32_t number,
                              int64_t start_ns, int64_t duration_ns) {
  for (uint32_t copy = 0;; ++copy) {
    Lane& candidate = lane(kind, owner, process, number, copy);
    auto& open = candidate.open_until_ns;
    while (!open.empty() && open.back() <= start_ns) open.pop_back();
    if (open.empty() || (kind != Kind::kStream && start_ns + duration_ns <= open.back())) {
      open.push_back(start_ns + duration_ns);
      return candidate;
    }
    if (copy == kMostCopies) return candidate;
  }
}

std::optional<Lanes::Slice> Lanes::place(const Record& record) {
  if (record.event == nullptr) return std::nullopt;
  const int64_t start_ns = record.start_ns;
  if (const auto* work = std::get_if<Work>(&record.event->row)) {
    if (!work->timed()) return std::nullopt;
    const char* category = work->kind == WorkKind::kKernel   ? "kernel"
                           : work->kind == WorkKind::kMemset ? "gpu_memset"
                                                             : "gpu_memcpy";
    return Slice{
        &fit(Kind::kStream, work->device, work->process, work->stream, start_ns, work->duration_ns),
        category, work->duration_ns, flow_of(*work), true};
  }
  if (const auto* call = std::get_if<Call>(&record.event->row)) {
    const bool launches = call->category == Category::kLaunch || call->category == Category::kCopy;
    return Slice{
        &fit(Kind::kCalls, call->process, call->process, call->thread, start_ns, call->duration_ns),
        "cuda_runtime", call->duration_ns, launches ? flow_of(*call) : 0, false};
  }
  const auto* range = std::get_if<Range>(&record.event->row);
  if (range == nullptr) return std::nullopt;
  return Slice{
      &fit(Kind::kRanges, range->process, range->process, range->thread, start_ns,
           range->duration_ns),
      "user_annotation",
      (range->flags & Range::kMark) == 0 ? std::optional(range->duration_ns) : std::nullopt, 0,
      false};
}

const Lanes::Lane& Lanes::of_curve(const CurvePoint& point) {
  return lane(Kind::kCurve, point.device, 0, point.metric, 0);
}

}  // namespace igt
