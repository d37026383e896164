#include "analysis/mem/memory_peaks.h"
#include <algorithm>

namespace igt {

void MemoryPeaks::add(const MemoryEvent& event) {
  const bool ends_many =
      event.action == MemoryAction::kDestroyContext || event.action == MemoryAction::kEndProcess;
  if (event.action > MemoryAction::kLast || (!ends_many && event.kind != MemoryKind::kDevice))
    return;
  if (event.start_ns < applied_until_ns_) was_in_order_ = false;
  waiting_.push_back(event);
  waiting_.back().site = 0;  // or the ledger would keep an account for each
  waiting_.back().allocator = 0;
  if (waiting_.size() >= capacity_) apply_oldest(capacity_ / 2);
}

void MemoryPeaks::apply_oldest(size_t count) {
  std::stable_sort(waiting_.begin(), waiting_.end(),
                   [](const auto& a, const auto& b) { return a.start_ns < b.start_ns; });
  const auto end = waiting_.begin() + static_cast<ptrdiff_t>(count);
  std::for_each(waiting_.begin(), end, [&](const MemoryEvent& event) {
    applied_until_ns_ = std::max(applied_until_ns_, event.start_ns);
    ledger_.add(event);
  });
  waiting_.erase(waiting_.begin(), end);
}

MemoryPeaks::Result MemoryPeaks::result() const {
  MemoryPeaks rest = *this;
  rest.apply_oldest(rest.waiting_.size());
  Result result{{}, was_in_order_ && !rest.ledger_.has_left_out()};
  for (const MemoryLedger::Usage& peak : rest.ledger_.peaks())
    result.devices[peak.place.device] = {peak.allocations, peak.held_bytes, peak.bytes};
  return result;
}

}  // namespace igt
