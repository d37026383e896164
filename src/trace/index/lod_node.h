#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>
#include "format/ids.h"

namespace igt {

// An event, or a point of a curve. Times are from the start of the first run.
struct Datum {
  int64_t start_ns = 0, duration_ns = 0;
  double value = 0;  // an event's is its duration
  NameId name = 0;
  uint32_t correlation = 0;
  uint32_t batch = 0, row = 0;  // where an event is in the trace

  int64_t end_ns() const { return start_ns + duration_ns; }
};

// One entry, or several that are too close to tell apart.
struct LodNode {
  int64_t start_ns = 0, end_ns = 0, count = 0;
  double sum = 0, lowest = 0;  // of the values
  Datum top;                   // with the highest value
  uint32_t lane = 0;           // of that one

  static LodNode of(const Datum& entry, uint32_t lane) {
    return {entry.start_ns, entry.end_ns(), 1, entry.value, entry.value, entry, lane};
  }

  void merge(const LodNode& other) {
    if (count == 0) return void(*this = other);
    start_ns = std::min(start_ns, other.start_ns);
    end_ns = std::max(end_ns, other.end_ns);
    count += other.count;
    sum += other.sum;
    lowest = std::min(lowest, other.lowest);
    if (other.top.value <= top.value) return;
    top = other.top;
    lane = other.lane;
  }
};

// A stretch of time, and the length below which things in it may be bundled.
struct Window {
  int64_t from_ns = INT64_MIN, to_ns = INT64_MAX;
  int64_t grain_ns = 0;  // 0: nothing is

  bool meets(const LodNode& node) const { return node.end_ns >= from_ns && node.start_ns < to_ns; }
};

// For nodes that come by their start.
inline void add_node(std::vector<LodNode>& nodes, const LodNode& next, int64_t grain_ns) {
  const bool joins = !nodes.empty() &&
                     std::max(nodes.back().end_ns, next.end_ns) - nodes.back().start_ns < grain_ns;
  joins ? nodes.back().merge(next) : nodes.push_back(next);
}

// Adds a node that meets the window and is shorter than its grain. False where it meets it and
// is longer, so that its parts are needed.
inline bool take_whole(std::vector<LodNode>& nodes, const LodNode& next, const Window& window) {
  if (next.count == 0 || !window.meets(next)) return true;
  if (next.end_ns - next.start_ns >= window.grain_ns) return false;
  add_node(nodes, next, window.grain_ns);
  return true;
}

}  // namespace igt
