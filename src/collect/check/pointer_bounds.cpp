#include "collect/check/pointer_bounds.h"

namespace igt::mem {
namespace {

const Allocation* live_at(Registry& registry, uint64_t pointer, PoolRules rules) {
  const Allocation* block = registry.block_at(pointer);
  const Allocation* outer = registry.outer_at(pointer);
  const bool takes_pool =
      outer != nullptr && outer->in_graph &&
      (block != nullptr && block->is_graphs_own ? !rules.knows_graphs_own : rules.whole_pools);
  const Allocation* found = block != nullptr && !takes_pool ? block : outer;
  const bool fits = found != nullptr && found->died == 0 && (takes_pool || !found->is_pool) &&
                    found->address <= pointer && pointer <= found->end();
  return fits ? found : nullptr;
}

bool is_open_ended(const Allocation& allocation) {
  return allocation.is_pool || allocation.memory == Memory::kMapping ||
         allocation.memory == Memory::kForeign;
}

}  // namespace

std::optional<PointerBounds> bounds_of(Registry& registry, uint64_t pointer, PoolRules rules) {
  const auto ending_at = [&](uint64_t address) {
    const Allocation* before = live_at(registry, address - 1, rules);
    return before != nullptr && before->end() == address ? before : nullptr;
  };
  const Allocation* own = live_at(registry, pointer, rules);
  if (own == nullptr) own = ending_at(pointer);
  if (own == nullptr) return std::nullopt;
  PointerBounds bounds{own->address, own->end(), own->in_graph ? 0 : own->address,
                       is_block(own->memory), pointer != own->address};
  for (const Allocation* before = ending_at(bounds.low);
       before != nullptr &&
       (pointer == bounds.low || (is_open_ended(*own) && is_open_ended(*before)));
       before = ending_at(bounds.low))
    bounds.low = before->address;
  while (is_open_ended(*own)) {
    const Allocation* next = live_at(registry, bounds.high, rules);
    if (next == nullptr || next->address != bounds.high || !is_open_ended(*next)) break;
    bounds.high = next->end();
  }
  return bounds;
}

bool is_still_there(Registry& registry, const PointerBounds& bounds) {
  if (bounds.address == 0) return true;
  const Allocation* now =
      bounds.is_block ? registry.block_at(bounds.address) : registry.outer_at(bounds.address);
  // Another of the same extent will do.
  const auto same = now != nullptr ? bounds_of(registry, bounds.address, {}) : std::nullopt;
  return same &&
         (is_open_ended(*now) ? same->low == bounds.low && same->high == bounds.high
                              : now->address == bounds.address && same->high == bounds.high);
}

}  // namespace igt::mem
