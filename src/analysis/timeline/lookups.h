// Finding events in the index. viewer/src/data/ does the same for a page that has no server.
#pragma once

#include "analysis/timeline/timeline_index.h"

namespace igt {

// Events are ordered, and told apart, by these.
struct Place {
  int64_t start_ns = 0;
  uint32_t lane = 0;

  bool operator<(const Place& other) const {
    return std::tie(start_ns, lane) < std::tie(other.start_ns, other.lane);
  }
};

// By their start. With `projected`, those of different lanes are bundled too.
std::vector<LodNode> nodes_in(const TimelineIndex& index, const std::vector<uint32_t>& lanes,
                              const Window& window, bool projected);

// The longest that starts there.
std::optional<LodNode> event_at(const TimelineIndex& index, Place place);

// The call that launched it, or the work that it launched.
std::vector<LodNode> linked_events(const TimelineIndex& index, const LodNode& event);

// For a collective or a wait in one: each rank's wait, from the first to arrive.
std::vector<LodNode> collective_waits(const TimelineIndex& index, const LodNode& event);

}  // namespace igt
