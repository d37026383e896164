#include "collect/check/registry.h"

#include <utility>

namespace igt::mem {
namespace {

Allocation* find(std::map<uint64_t, Allocation>& layer, uint64_t address) {
  const auto after = layer.upper_bound(address);
  if (after == layer.begin()) return nullptr;
  Allocation& found = std::prev(after)->second;
  return address < found.limit() ? &found : nullptr;
}

std::optional<GraphZone> graph_zone_of(const Allocation& block, Moment died) {
  if (!block.in_graph || block.after == 0 || block.born_in_capture == died) return std::nullopt;
  const auto bytes = static_cast<uint32_t>(std::min<uint64_t>(block.after, GraphZone::kLongest));
  return GraphZone{block.end(), bytes, block.born_in_capture, died};
}

}  // namespace

std::vector<Allocation*> Registry::overlapping(Layer& layer, uint64_t begin, uint64_t end) {
  std::vector<Allocation*> found;
  if (Allocation* first = find(layer, begin)) found.push_back(first);
  for (auto next = layer.upper_bound(begin); next != layer.end() && next->first < end; ++next) {
    found.push_back(&next->second);
  }
  return found;
}

void Registry::make_pool(Allocation& outer) {
  if (outer.died != 0 || std::exchange(outer.is_pool, true)) return;
  fine_.remove(outer.address);
  coarse_.remove(outer.address);
  on_release(outer, MemoryAction::kPool);
}

// A block may span several pools, which then go together.
void Registry::give_to_graphs(Allocation& pool) {
  for (std::vector<Allocation*> left{&pool}; !left.empty();) {
    Allocation& outer = *left.back();
    left.pop_back();
    if (outer.died != 0 || std::exchange(outer.in_graph, true)) continue;
    for (Allocation* block : overlapping(blocks_, outer.address, outer.end())) {
      if (std::exchange(block->in_graph, true)) continue;
      coarse_.remove(block->address);
      for (Allocation* other : overlapping(outers_, block->address, block->end()))
        left.push_back(other);
    }
    coarse_.add({outer.address, outer.end() | kHasZones});
  }
}

Allocation& Registry::add_graphs_own(Allocation block) {
  block.memory = Memory::kBlock;
  block.is_graphs_own = block.in_graph = true;
  const auto add_pool = [&](uint64_t begin, uint64_t end) {
    if (begin < end) add({begin, end - begin, 0, 0, Memory::kForeign});
  };
  uint64_t covered = block.address;
  for (const Allocation* outer : overlapping(outers_, block.address, block.limit())) {
    add_pool(covered, outer->base());
    covered = outer->limit();
  }
  add_pool(covered, block.limit());
  return add(block);
}

template <class Visit>
void Registry::for_each_graph_zone(Visit visit) const {
  for (const auto& [zone, block] : past_zones_) visit(zone, block);
  for (const auto& [base, block] : blocks_) {
    if (const auto zone = graph_zone_of(block, moment_)) visit(*zone, block.facts_at(kNow));
  }
}

std::vector<GraphZone> Registry::graph_zones() const {
  std::vector<GraphZone> zones;
  for_each_graph_zone([&](const GraphZone& zone, const auto& /*block*/) { zones.push_back(zone); });
  std::sort(zones.begin(), zones.end(),
            [](const GraphZone& a, const GraphZone& b) { return a.begin < b.begin; });
  return zones;
}

std::optional<AllocationFacts> Registry::overrun_in_graph(uint64_t address, uint64_t bytes,
                                                          Moment moment) const {
  std::optional<AllocationFacts> found;
  for_each_graph_zone([&](const GraphZone& zone, const AllocationFacts& block) {
    if (zone.begin < address + bytes && address < zone.begin + zone.bytes && zone.born <= moment &&
        moment < zone.died) {
      found = block;
    }
  });
  return found;
}

Allocation& Registry::add(Allocation allocation) {
  Layer& layer = layer_of(allocation);
  for (Allocation* stale : overlapping(layer, allocation.base(), allocation.limit())) {
    if (stale->died == 0) free(*stale, 0, true);
    drop(*stale);
  }
  allocation.born = now_;
  allocation.born_in_capture = moment_;
  Allocation& added = layer[allocation.base()] = allocation;
  on_add(added);
  const Range range{added.address, added.end()};
  if (is_block(added.memory)) {
    const auto pools =
        overlapping(outers_, range.begin, added.is_graphs_own ? added.limit() : range.end);
    for (Allocation* outer : pools) {
      make_pool(*outer);
      added.in_graph |= captures_ > 0 || outer->in_graph;
    }
    for (Allocation* outer : pools) {
      if (added.in_graph) give_to_graphs(*outer);
    }
    fine_.add(range);
    if (!added.in_graph) coarse_.add(range);
    return added;
  }
  live_outers_.insert(added.base());
  if (added.memory <= Memory::kMapping) owned_.add({added.base(), added.limit()});
  if (overlapping(blocks_, range.begin, range.end).empty()) {
    fine_.add(range);
    coarse_.add(range);
  } else {
    added.is_pool = true;
    on_release(added, MemoryAction::kPool);
  }
  return added;
}

void Registry::free(Allocation& allocation, uint32_t freed_by, bool keep, MemoryAction how) {
  ++frees_;
  allocation.died = now_;
  allocation.freed_by = freed_by;
  if (!is_block(allocation.memory)) {
    free_blocks(allocation.address, allocation.end(), freed_by);
    coarse_.remove(allocation.address);
    live_outers_.erase(allocation.base());
  } else if (!allocation.in_graph) {
    coarse_.remove(allocation.address);
  } else if (const auto zone = graph_zone_of(allocation, moment_)) {
    past_zones_.emplace_back(*zone, allocation.facts_at(0));
  }
  if (!allocation.is_pool) fine_.remove(allocation.address);
  on_release(allocation, how);
  if (!keep) drop(allocation);
}

void Registry::free_blocks(uint64_t begin, uint64_t end, uint32_t freed_by) {
  for (Allocation* block : overlapping(blocks_, begin, end)) free(*block, freed_by, false);
}

void Registry::drop(const Allocation& freed) {
  history_.push_back(freed);
  if (!is_block(freed.memory)) owned_.remove(freed.base());
  layer_of(freed).erase(freed.base());
  if (history_.size() <= kHistoryLimit) return;
  forgotten_ = std::max(forgotten_, history_.front().died);
  history_.pop_front();
}

Allocation* Registry::outer_at(uint64_t address) { return find(outers_, address); }
Allocation* Registry::block_at(uint64_t address) { return find(blocks_, address); }

Allocation* Registry::at(uint64_t address) {
  Allocation* block = block_at(address);
  return block != nullptr ? block : outer_at(address);
}

}  // namespace igt::mem
