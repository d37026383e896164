#include "analysis/timeline/matches.h"

namespace igt {

Matches::Matches(const TimelineIndex& index, const std::vector<uint32_t>& names, LaneKinds kinds)
    : index_(index), wanted_(kFirstExtraName + index.extra_names.size()) {
  LaneKinds used;
  for (const uint32_t id : names) {
    wanted_[id] = true;
    add_name(sieve_, id);
    count_ += index.events_named(id);
    used |= index.kinds_named(id);
  }
  kinds.reset(static_cast<size_t>(LaneKind::kCurve));
  for (const TimelineLane& lane : index.lanes)
    counts_.emplace_back(kinds[static_cast<size_t>(lane.key.kind)] ? lane.entries.pages().size()
                                                                   : 0);
  if ((used & ~kinds).any()) count_ = count_before({INT64_MAX, UINT32_MAX});
}

std::vector<Datum> Matches::on_page(uint32_t lane, size_t page) const {
  const Lane& entries = index_.lanes[lane].entries;
  const Page& own = entries.pages()[page];
  std::vector<Datum> found;
  if (counts_[lane][page] != 1 && (own.names & sieve_).any()) found = entries.entries(own);
  const auto is_other = [&](const Datum& entry) { return !wanted_[entry.name]; };
  found.erase(std::remove_if(found.begin(), found.end(), is_other), found.end());
  counts_[lane][page] = static_cast<uint16_t>(found.size() + 1);
  return found;
}

int64_t Matches::count_on(uint32_t lane, size_t page) const {
  if (counts_[lane][page] == 0) on_page(lane, page);
  return counts_[lane][page] - 1;
}

int64_t Matches::count_before(Place place) const {
  int64_t count = 0;
  for (uint32_t lane = 0; lane < counts_.size(); ++lane) {
    const std::vector<Page>& pages = index_.lanes[lane].entries.pages();
    const auto is_before = [&](int64_t start_ns) { return Place{start_ns, lane} < place; };
    for (size_t i = 0; i < counts_[lane].size() && is_before(pages[i].all.start_ns); ++i) {
      if (is_before(pages[i].last_start_ns)) {
        count += count_on(lane, i);
        continue;
      }
      for (const Datum& entry : on_page(lane, i)) count += is_before(entry.start_ns) ? 1 : 0;
    }
  }
  return count;
}

std::optional<LodNode> Matches::next(Place from, bool backwards) const {
  const auto comes_first = [&](Place a, Place b) { return backwards ? b < a : a < b; };
  std::optional<LodNode> best;
  const auto beats_best = [&](Place place) {
    return !best || comes_first(place, {best->start_ns, best->lane});
  };
  for (uint32_t lane = 0; lane < counts_.size(); ++lane) {
    const std::vector<Page>& pages = index_.lanes[lane].entries.pages();
    for (size_t i = 0; i < counts_[lane].size(); ++i) {
      const size_t page = backwards ? pages.size() - 1 - i : i;
      const Place first{pages[page].all.start_ns, lane}, last{pages[page].last_start_ns, lane};
      if (!beats_best(backwards ? last : first)) break;
      if (!comes_first(from, backwards ? first : last)) continue;
      for (const Datum& entry : on_page(lane, page)) {
        const Place place{entry.start_ns, lane};
        if (comes_first(from, place) && beats_best(place)) best = LodNode::of(entry, lane);
      }
    }
  }
  return best;
}

void Matches::find_in_lane(const std::vector<LodNode>& nodes, uint32_t lane, bool projected,
                           std::vector<bool>& held) const {
  const Lane& entries = index_.lanes[lane].entries;
  std::pair<size_t, std::vector<Datum>> read{SIZE_MAX, {}};  // neighbours share a page
  const auto has_one_in = [&](size_t page, const LodNode& node) {
    const auto is_inside = [&](int64_t start_ns, int64_t end_ns) {
      return start_ns >= node.start_ns && end_ns <= node.end_ns;
    };
    const LodNode& all = entries.pages()[page].all;
    if (is_inside(all.start_ns, all.end_ns)) return count_on(lane, page) > 0;
    if (read.first != page) read = {page, on_page(lane, page)};
    return std::any_of(read.second.begin(), read.second.end(), [&](const Datum& entry) {
      return is_inside(entry.start_ns, entry.end_ns());
    });
  };
  for (size_t i = 0; i < nodes.size(); ++i) {
    const LodNode& node = nodes[i];
    if (node.count == 1 || (!projected && node.lane != lane)) continue;
    for (size_t page = entries.first_page_until(node.start_ns);
         !held[i] && page < counts_[lane].size() &&
         entries.pages()[page].all.start_ns <= node.end_ns;
         ++page)
      held[i] = has_one_in(page, node);
  }
}

std::vector<bool> Matches::held_by(const std::vector<LodNode>& nodes,
                                   const std::vector<uint32_t>& lanes, bool projected) const {
  std::vector<bool> held(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i)
    held[i] = wanted_[nodes[i].top.name] && !counts_[nodes[i].lane].empty();
  for (const uint32_t lane : lanes) find_in_lane(nodes, lane, projected, held);
  return held;
}

}  // namespace igt
