#include "analysis/timeline/lookups.h"

namespace igt {
namespace {

constexpr size_t kMostLinks = 100'000;

bool starts_earlier(const LodNode& a, const LodNode& b) { return a.start_ns < b.start_ns; }

NameSieve sieve_of(const std::vector<bool>& wanted) {
  NameSieve sieve;
  for (uint32_t id = 0; id < wanted.size(); ++id) {
    if (wanted[id]) add_name(sieve, id);
  }
  return sieve;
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
  const uint32_t link = event.top.correlation;
  std::vector<LodNode> found;
  for (uint32_t number = 0; link != 0 && number < index.lanes.size(); ++number) {
    const TimelineLane& lane = index.lanes[number];
    if (lane.key.link_space() != own.link_space() ||
        !(own.is_call() ? lane.key.is_work() : lane.key.is_call()))
      continue;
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

std::optional<LodNode> next_named(const TimelineIndex& index, const std::vector<bool>& wanted,
                                  Place from, bool backwards) {
  const NameSieve sieve = sieve_of(wanted);
  const auto comes_first = [&](Place a, Place b) { return backwards ? b < a : a < b; };
  std::optional<LodNode> best;
  const auto beats_best = [&](Place place) {
    return !best || comes_first(place, {best->start_ns, best->lane});
  };
  for (uint32_t number = 0; number < index.lanes.size(); ++number) {
    const TimelineLane& lane = index.lanes[number];
    const std::vector<Page>& pages = lane.entries.pages();
    for (size_t i = 0; lane.key.kind != LaneKind::kCurve && i < pages.size(); ++i) {
      const Page& page = pages[backwards ? pages.size() - 1 - i : i];
      const Place first{page.all.start_ns, number}, last{page.last_start_ns, number};
      if (!beats_best(backwards ? last : first)) break;
      if (!comes_first(from, backwards ? first : last) || (page.names & sieve).none()) continue;
      for (const Datum& entry : lane.entries.entries(page)) {
        const Place place{entry.start_ns, number};
        if (wanted[entry.name] && comes_first(from, place) && beats_best(place))
          best = LodNode::of(entry, number);
      }
    }
  }
  return best;
}

int64_t count_named_before(const TimelineIndex& index, const std::vector<bool>& wanted,
                           Place place) {
  const NameSieve sieve = sieve_of(wanted);
  int64_t count = 0;
  for (uint32_t lane = 0; lane < index.lanes.size(); ++lane) {
    if (index.lanes[lane].key.kind == LaneKind::kCurve) continue;
    LaneCursor cursor(index.lanes[lane].entries, {INT64_MIN, place.start_ns + 1}, sieve);
    while (const Datum* entry = cursor.next())
      count += wanted[entry->name] && Place{entry->start_ns, lane} < place ? 1 : 0;
  }
  return count;
}

}  // namespace igt
