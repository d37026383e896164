#include "analysis/summary/memory_peaks.h"

#include <algorithm>
#include <cstddef>

#include "base/saturate.h"

namespace igt {
namespace {

constexpr size_t kLiveBlockCap = 1 << 20;

// The contexts of what cuMemCreate makes, and of what CUPTI sees being mapped.
constexpr uint32_t kUnbound = 0, kEveryContext = UINT32_MAX;

constexpr uint64_t kFirstChunk = uint64_t{1} << 63;

}  // namespace

void MemoryPeaks::add(const MemoryEvent& event) {
  if (event.action > MemoryAction::kLast) return;  // from a later release
  if (event.action <= MemoryAction::kFree && event.kind != MemoryKind::kDevice) return;
  if (event.start_ns < applied_until_ns_) result_.exact = false;
  waiting_.push_back(event);
  if (waiting_.size() >= capacity_) apply_oldest(capacity_ / 2);
}

void MemoryPeaks::apply_oldest(size_t count) {
  std::stable_sort(waiting_.begin(), waiting_.end(),
                   [](const auto& a, const auto& b) { return a.start_ns < b.start_ns; });
  const auto end = waiting_.begin() + static_cast<ptrdiff_t>(count);
  std::for_each(waiting_.begin(), end, [&](const MemoryEvent& event) { apply(event); });
  waiting_.erase(waiting_.begin(), end);
}

void MemoryPeaks::change(uint32_t device, int64_t bytes) {
  Usage& usage = result_.devices[device];
  add_to(usage.held_bytes, bytes);
  usage.peak_bytes = std::max(usage.peak_bytes, usage.held_bytes);
  if (on_change) on_change(device, applied_until_ns_, usage.held_bytes);
}

// The virtual memory API's blocks count when they are made, however often they are mapped.
bool MemoryPeaks::is_mapping(const MemoryEvent& event) const {
  return event.context == kEveryContext && event.address < kFirstChunk &&
         unbound_.count({event.process, event.bytes}) != 0;
}

// The driver backs what graphs allocate with chunks that have no address, so each gets a number.
uint64_t MemoryPeaks::address_of(const MemoryEvent& event) {
  if (event.address != 0 || event.context != kEveryContext) return event.address;
  std::vector<uint64_t>& alike = chunks_[{event.process, event.device, event.bytes}];
  if (event.action == MemoryAction::kAllocate) {
    if (live_.size() < kLiveBlockCap) alike.push_back(kFirstChunk + chunks_made_++);
    return kFirstChunk + chunks_made_ - 1;
  }
  const uint64_t last = alike.empty() ? 0 : alike.back();
  if (!alike.empty()) alike.pop_back();
  return last;
}

void MemoryPeaks::release(Blocks::iterator block) {
  const std::pair size(block->first.first, block->second.bytes);
  if (block->second.context == kUnbound && --unbound_[size] == 0) unbound_.erase(size);
  change(block->second.device, -block->second.bytes);
  by_context_.erase({block->first.first, block->second.context, block->first.second});
  live_.erase(block);
}

void MemoryPeaks::release_contexts(uint32_t process, uint32_t first, uint32_t last) {
  const auto end = by_context_.upper_bound({process, last, UINT64_MAX});
  for (auto entry = by_context_.lower_bound({process, first, 0}); entry != end;) {
    release(live_.find({process, std::get<2>(*entry++)}));
  }
}

void MemoryPeaks::apply(MemoryEvent event) {
  applied_until_ns_ = std::max(applied_until_ns_, event.start_ns);
  if (event.action == MemoryAction::kDestroyContext) {
    return release_contexts(event.process, event.context, event.context);
  }
  if (event.action == MemoryAction::kEndProcess) {
    return release_contexts(event.process, 0, UINT32_MAX);
  }
  event.address = address_of(event);
  // An address that is handed out again was freed, whether or not that was reported.
  const auto known = live_.find({event.process, event.address});
  if (known != live_.end()) release(known);
  if (event.action != MemoryAction::kAllocate || is_mapping(event)) return;
  if (live_.size() == kLiveBlockCap) {
    result_.exact = false;
    return;
  }
  live_[{event.process, event.address}] = {event.bytes, event.device, event.context};
  by_context_.insert({event.process, event.context, event.address});
  if (event.context == kUnbound) ++unbound_[{event.process, event.bytes}];
  ++result_.devices[event.device].allocations;
  change(event.device, event.bytes);
}

MemoryPeaks::Result MemoryPeaks::result() const {
  MemoryPeaks rest = *this;
  rest.apply_oldest(rest.waiting_.size());
  return rest.result_;
}

}  // namespace igt
