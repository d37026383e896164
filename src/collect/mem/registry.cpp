#include "collect/mem/registry.h"

#include <utility>

namespace igt::mem {
namespace {

Allocation* find(std::map<uint64_t, Allocation>& layer, uint64_t address) {
  const auto after = layer.upper_bound(address);
  if (after == layer.begin()) return nullptr;
  Allocation& found = std::prev(after)->second;
  return address < found.limit() ? &found : nullptr;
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
  on_release(outer, ReleaseMessage::kPool);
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
    coarse_.add({outer.address, outer.end()});
  }
}

Allocation& Registry::add(Allocation allocation) {
  Layer& layer = layer_of(allocation);
  for (Allocation* stale : overlapping(layer, allocation.base(), allocation.limit())) {
    if (stale->died == 0) free(*stale, 0, true);
    drop(*stale);
  }
  allocation.born = now_;
  Allocation& added = layer[allocation.base()] = allocation;
  const Range range{added.address, added.end()};
  if (is_block(added.memory)) {
    const auto pools = overlapping(outers_, range.begin, range.end);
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
  if (overlapping(blocks_, range.begin, range.end).empty()) {
    fine_.add(range);
    coarse_.add(range);
  } else {
    added.is_pool = true;
    on_release(added, ReleaseMessage::kPool);
  }
  return added;
}

void Registry::free(Allocation& allocation, uint32_t freed_by, bool keep, ReleaseMessage::How how) {
  allocation.died = now_;
  allocation.freed_by = freed_by;
  if (!is_block(allocation.memory)) {
    free_blocks(allocation.address, allocation.end(), freed_by);
    coarse_.remove(allocation.address);
    live_outers_.erase(allocation.base());
  } else if (!allocation.in_graph) {
    coarse_.remove(allocation.address);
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
