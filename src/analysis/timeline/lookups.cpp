#include "analysis/timeline/lookups.h"

namespace igt {
namespace {

constexpr size_t kMostLinks = 100'000;

bool starts_earlier(const LodNode& a, const LodNode& b) { return a.start_ns < b.start_ns; }

template <class IsWanted>
std::vector<LodNode> with_correlation(const TimelineIndex& index, uint32_t link,
                                      IsWanted is_wanted) {
  std::vector<LodNode> found;
  for (uint32_t number = 0; link != 0 && number < index.lanes.size(); ++number) {
    const TimelineLane& lane = index.lanes[number];
    if (!is_wanted(lane.key)) continue;
    const size_t most = found.size() + kMostLinks;
    for (const Page& page : lane.entries.pages()) {
      if (link < page.first_correlation || link > page.last_correlation) continue;
      for (const Datum& entry : lane.entries.entries(page)) {
        if (entry.correlation == link) found.push_back(LodNode::of(entry, number));
      }
      if (found.size() >= most) break;
    }
  }
  std::stable_sort(found.begin(), found.end(), starts_earlier);
  found.resize(std::min(found.size(), kMostLinks));
  return found;
}

}  // namespace

std::vector<LodNode> nodes_in(const TimelineIndex& index, const std::vector<uint32_t>& lanes,
                              const Window& window, bool projected) {
  std::vector<LodNode> all;
  for (const uint32_t lane : lanes) {
    for (LodNode& node : index.lanes[lane].entries.nodes(window)) {
      node.lane = lane;
      all.push_back(node);
    }
  }
  if (lanes.size() == 1) return all;
  std::stable_sort(all.begin(), all.end(), starts_earlier);
  if (!projected) return all;
  std::vector<LodNode> joined;
  for (const LodNode& node : all) add_node(joined, node, window.grain_ns);
  return joined;
}

std::optional<LodNode> event_at(const TimelineIndex& index, Place place) {
  if (place.lane >= index.lanes.size() || index.lanes[place.lane].key.kind == LaneKind::kCurve)
    return std::nullopt;
  std::optional<LodNode> found;
  for (const LodNode& each :
       nodes_in(index, {place.lane}, {place.start_ns, place.start_ns + 1}, false)) {
    if (each.start_ns == place.start_ns && (!found || each.end_ns > found->end_ns)) found = each;
  }
  return found;
}

std::vector<LodNode> linked_events(const TimelineIndex& index, const LodNode& event) {
  const LaneKey& own = index.lanes[event.lane].key;
  return with_correlation(index, event.top.correlation, [&](const LaneKey& key) {
    return key.link_space() == own.link_space() &&
           (own.is_call() ? key.is_work() : own.is_work() && key.is_call());
  });
}

std::vector<LodNode> collective_waits(const TimelineIndex& index, const LodNode& event) {
  const auto is_of_waits = [](const LaneKey& key) { return key.kind == LaneKind::kCollective; };
  const LaneKey& own = index.lanes[event.lane].key;
  for (uint32_t lane = 0; lane < index.lanes.size(); ++lane) {
    const LaneKey& key = index.lanes[lane].key;
    if (!is_of_waits(key) || key.process != own.process) continue;
    const auto wait = event_at(index, {event.start_ns, lane});
    if (wait && wait->top.batch == event.top.batch && wait->top.row == event.top.row)
      return with_correlation(index, wait->top.correlation, is_of_waits);
  }
  return {};
}

}  // namespace igt
