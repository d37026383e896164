#include "analysis/mem/growth.h"

#include <algorithm>

namespace igt {
namespace {

constexpr size_t kSitesWatched = 1 << 18;
constexpr int64_t kFewestAllocations = 9;

}  // namespace

void GrowthWatch::add(const MemoryEvent& allocation, const MemoryLedger& ledger) {
  const std::tuple key(allocation.process, allocation.site, allocation.memory);
  if (sites_.size() == kSitesWatched && sites_.count(key) == 0) return;
  Site& site = sites_[key];
  site.last = ++allocations_[allocation.process];
  if (site.allocations == 0) site.first = site.last;
  site.held_bytes = ledger.bytes_of_site(allocation);
  std::array<int64_t, 3>& least = site.least_bytes;
  if (site.allocations >= 2 * site.span_start) {
    site.span_start = site.allocations;
    least = {least[1], least[2], site.held_bytes};
  }
  least[2] = std::min(least[2], site.held_bytes);
  ++site.allocations;
}

// A model's weights pile up too, but only at the start, and with nothing else between them.
std::vector<GrowthWatch::Growth> GrowthWatch::result() const {
  std::vector<Growth> found;
  for (const auto& [key, site] : sites_) {
    const auto& [process, number, memory] = key;
    const std::array<int64_t, 3>& least = site.least_bytes;
    const int64_t all = allocations_.at(process);
    const bool lasts = site.last > all / 4 * 3 && site.last - site.first > all / 2;
    const bool is_in_loop = site.last - site.first >= 2 * (site.allocations - 1);
    // At a steady pace the later span adds twice as much.
    const bool rises = least[1] > least[0] && least[2] - least[1] > least[1] - least[0] &&
                       site.held_bytes >= least[2];
    if (site.allocations < kFewestAllocations || !lasts || !is_in_loop || !rises) continue;
    found.push_back({process, number, memory, site.allocations,
                     (least[2] - least[1]) / (site.span_start / 2), site.held_bytes});
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const Growth& a, const Growth& b) { return a.held_bytes > b.held_bytes; });
  return found;
}

}  // namespace igt
