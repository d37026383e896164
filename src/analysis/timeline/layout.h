#pragma once

#include "analysis/timeline/timeline_index.h"

namespace igt {

// A line of the timeline's tree. Each comes after its parent.
struct TimelineRow {
  enum class Kind : uint8_t { kGroup, kEvents, kCurve };

  std::string label;
  int parent = -1;
  Kind kind = Kind::kGroup;
  std::vector<uint32_t> lanes;  // a group has those of the events below it
  bool is_stacked = false;      // each of its lanes has a level of its own
};

const char* word_of_lane(LaneKind kind);

// Those with that word, or all for no word.
LaneKinds lanes_called(std::string_view word);

std::vector<TimelineRow> lay_out(const TimelineIndex& index, const Catalog& catalog);

// The rows, the lanes and the commonest names, as the page reads them.
Value layout_value(const TimelineIndex& index, const std::vector<TimelineRow>& rows,
                   const Catalog& catalog, size_t most_names);

// Those of the names that an event has.
Array names_value(const TimelineIndex& index, const Catalog& catalog,
                  const std::vector<uint32_t>& ids);

}  // namespace igt
