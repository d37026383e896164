// viewer/src/data/local_events.ts does the same for a page that has no server.
#pragma once

#include <atomic>

#include "analysis/timeline/lookups.h"

namespace igt {

// The events that have one of some names. It remembers how many each page has, so only the first
// question about a stretch reads it. Any thread may ask.
class Matches {
 public:
  // The events with those names in lanes of those kinds. The index must outlive it.
  Matches(const TimelineIndex& index, const std::vector<uint32_t>& names, LaneKinds kinds);

  int64_t count() const { return count_; }
  int64_t count_before(Place place) const;
  std::optional<LodNode> next(Place from, bool backwards) const;

  // For each node, whether it holds one. They are as nodes_in() gave them for those arguments.
  std::vector<bool> held_by(const std::vector<LodNode>& nodes, const std::vector<uint32_t>& lanes,
                            bool projected) const;

 private:
  std::vector<Datum> on_page(uint32_t lane, size_t page) const;
  int64_t count_on(uint32_t lane, size_t page) const;
  void find_in_lane(const std::vector<LodNode>& nodes, uint32_t lane, bool projected,
                    std::vector<bool>& held) const;

  const TimelineIndex& index_;
  std::vector<bool> wanted_;  // by name
  NameSieve sieve_;
  int64_t count_ = 0;
  // By lane and page: one more than its matches, or 0 before it was read. A lane that is not
  // searched has no pages.
  mutable std::vector<std::vector<std::atomic<uint16_t>>> counts_;
};

}  // namespace igt
