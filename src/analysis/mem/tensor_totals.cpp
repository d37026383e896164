#include "analysis/mem/tensor_totals.h"

#include "analysis/capped_map.h"
#include "analysis/summary/device_totals.h"

namespace igt {
namespace {

// Listing who holds what takes a while, and a program may retry many times.
constexpr int64_t kRefusalsDescribed = 1000;
constexpr size_t kGrowthsKept = 20, kMostHistories = 16;

}  // namespace

void TensorStats::merge(const TensorStats& other) {
  for (const TensorPeak& each : other.peaks) {
    const TensorSnapshot& snapshot = each;
    peaks.push_back(peaks.size() < kMostHistories ? each : TensorPeak{snapshot, {}, {}});
  }
  growth.insert(growth.end(), other.growth.begin(), other.growth.end());
  if (!refusal) refusal = other.refusal;
  add_to(refusals, other.refusals);
}

TensorTotals::TensorTotals(const Catalog& catalog, const SummaryOptions& /*options*/)
    : catalog_(catalog) {
  ledger_.on_change = [this](const MemoryLedger::Change& change) {
    if (histories_.size() < kMostHistories || histories_.count(change.place) != 0)
      histories_[change.place].add(change);
  };
}

void TensorTotals::add(const Rows& rows) {
  if (!std::holds_alternative<std::vector<MemoryEvent>>(rows) || catalog_.fact(fact::kMemoryCheck))
    return;
  for_each_row<MemoryEvent>(rows, [&](const MemoryEvent& event) {
    if (event.action == MemoryAction::kEndProcess) ledger_.add(event);
    if (event.memory == Memory::kTensor && catalog_.find_process(event.process) != nullptr)
      add(event);
  });
}

void TensorTotals::add(MemoryEvent event) {
  uint32_t* number = entry_if_room(site_numbers_, uint64_t{event.stack} << 32 | event.operation);
  if (number != nullptr && *number == 0) {
    *number = static_cast<uint32_t>(sites_.size());
    sites_.emplace_back(event.stack, event.operation);
  }
  event.site = number != nullptr ? *number : 0;
  event.allocation = event.address;
  event.allocator = 0;
  if (event.action == MemoryAction::kFail && ++refusals_ <= kRefusalsDescribed)
    refusal_ = {event, ledger_.now(event)};
  if (event.action == MemoryAction::kFail) starved_ = event.process;
  if (event.action == MemoryAction::kAllocate && starved_ == event.process) starved_.reset();
  if (event.action != MemoryAction::kAllocate && event.action != MemoryAction::kFree) return;
  ledger_.add(event);
  Level& level = levels_[{event.process, 0, event.device}];
  igt::add_to(level.bytes, event.action == MemoryAction::kAllocate ? event.bytes : -event.bytes);
  if (level.bytes > level.peak_bytes) level = {level.bytes, level.bytes, event.reserved_bytes};
  if (event.action == MemoryAction::kAllocate) growth_.add(event, ledger_);
}

TensorHolder TensorTotals::holder(uint32_t site, int64_t bytes, int64_t count,
                                  NameCopies& names) const {
  const auto& [stack, operation] = sites_[site];
  TensorHolder made{{}, {}, "", bytes, count};
  if (const Frame* own = own_frame_in(catalog_, stack)) made.line = place_of(*own, names);
  for (const Frame* frame : catalog_.stack(operation)) {
    if (frame->kind == Frame::kModule) made.module = names(frame->name);
  }
  return made;
}

TensorSnapshot TensorTotals::snapshot(const MemoryLedger::Usage& usage, int64_t reserved_bytes,
                                      NameCopies& names) const {
  const Process* process = catalog_.find_process(usage.place.process);
  TensorSnapshot made{device_key(catalog_, usage.place.device).name,
                      process != nullptr ? process->pid : 0,
                      std::max<int64_t>(usage.time_ns - catalog_.origin_ns(), 0),
                      usage.bytes,
                      reserved_bytes,
                      {}};
  for (const MemoryLedger::Held& held : usage.holders)
    made.holders.push_back(holder(held.site, held.bytes, held.count, names));
  return made;
}

TensorPeak TensorTotals::peak_of(const MemoryLedger::Usage& usage, NameCopies& names) const {
  TensorPeak peak{snapshot(usage, levels_.at(usage.place).reserved_at_peak, names), {}, {}};
  const auto history = histories_.find(usage.place);
  if (history != histories_.end()) peak.history = history->second.moments();
  for (MemoryHistory::Moment& moment : peak.history) {
    moment.time_ns = std::max<int64_t>(moment.time_ns - catalog_.origin_ns(), 0);
    for (const auto& [site, bytes] : moment.by_site) {
      if (peak.sites.count(site) == 0) peak.sites[site] = holder(site, 0, 0, names);
    }
  }
  return peak;
}

void TensorTotals::add_to(Summary& summary, NameCopies& names, bool /*is_repeat*/) const {
  if (levels_.empty() && !refusal_) return;
  TensorStats& stats = summary.results.of<TensorStats>();
  const auto with_stack = [&](uint32_t site, int64_t bytes, int64_t count) {
    TensorHolder made = holder(site, bytes, count, names);
    for (const Frame* frame : catalog_.stack(sites_[site].first))
      made.stack.insert(made.stack.begin(), place_of(*frame, names));
    return made;
  };
  for (const MemoryLedger::Usage& peak : ledger_.peaks())
    stats.peaks.push_back(peak_of(peak, names));
  for (const GrowthWatch::Growth& each : growth_.result()) {
    if (stats.growth.size() == kGrowthsKept) break;
    stats.growth.push_back(
        {with_stack(each.site, each.held_bytes, each.allocations), each.bytes_per_allocation});
  }
  stats.refusals = refusals_;
  if (refusal_) {
    const auto& [event, held] = *refusal_;
    stats.refusal = {with_stack(event.site, event.bytes, 1),
                     snapshot(held, event.reserved_bytes, names), !starved_};
  }
}

}  // namespace igt
