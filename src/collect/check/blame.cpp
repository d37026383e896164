#include "collect/check/blame.h"

#include <tuple>

namespace igt::mem {
namespace {

constexpr uint64_t kReachOfArgument = uint64_t{1} << 32;
constexpr uint64_t kReachOfOther = 1 << 20;

// The lower, the likelier that a pointer is into it.
auto rank_as_target(const Allocation& allocation, uint64_t pointer, Tick tick) {
  return std::tuple(allocation.is_pool, !allocation.is_live_at(tick), pointer == allocation.end());
}

// For each pointer, in one pass.
std::vector<const Allocation*> targets_of(const Registry& registry,
                                          const std::vector<uint64_t>& pointers, Tick tick) {
  std::vector<const Allocation*> targets(pointers.size());
  registry.for_each([&](const Allocation& each) {
    for (size_t i = 0; i < pointers.size() && each.born <= tick; ++i) {
      if (pointers[i] - each.address > each.bytes) continue;
      const Allocation*& best = targets[i];
      if (best == nullptr ||
          rank_as_target(each, pointers[i], tick) < rank_as_target(*best, pointers[i], tick)) {
        best = &each;
      }
    }
  });
  return targets;
}

}  // namespace

std::optional<Allocation> target_of(const Registry& registry, uint64_t pointer, Tick tick) {
  const Allocation* target = targets_of(registry, {pointer}, tick)[0];
  return target != nullptr ? std::optional(*target) : std::nullopt;
}

AllocationFacts allocation_meant(const Registry& registry, const std::vector<uint64_t>& suspects,
                                 Tick tick) {
  constexpr size_t kSuspectLimit = 64;
  std::map<uint64_t, AllocationFacts> live, freed;
  for (size_t i = 0; i < std::min(suspects.size(), kSuspectLimit); ++i) {
    if (const auto target = target_of(registry, suspects[i], tick)) {
      (target->is_live_at(tick) ? live : freed)[target->address] = target->facts_at(tick);
    }
  }
  const auto& likeliest = freed.empty() ? live : freed;
  return likeliest.size() == 1 ? likeliest.begin()->second : AllocationFacts();
}

Blame blame(const Registry& registry, const Access& access, uint64_t red_zone_bytes) {
  const auto targets = targets_of(registry, access.arguments, access.tick);
  Blame result;
  bool valid_later = false;
  std::optional<std::tuple<bool, bool, bool, bool, uint64_t>> best;
  registry.for_each([&](const Allocation& each) {
    const bool live = each.is_live_at(access.tick);
    const bool holds = each.holds(access.address, access.bytes);
    if (each.born > access.tick) {
      // A running kernel may be handed new memory, and some is only learnt of after the launch.
      valid_later |= holds && !is_block(each.memory) && !each.is_pool;
      result.is_valid |= holds && !can_leak(each.memory) && !each.is_pool;
      return;
    }
    result.is_valid |= live && holds && (!each.is_pool || (access.whole_pools && each.in_graph));
    const uint64_t distance = each.distance_to(access.address);
    const bool is_argument = std::count(targets.begin(), targets.end(), &each) > 0;
    const bool is_near = distance <= (live ? std::max(red_zone_bytes, each.after) : 0) ||
                         (is_argument && distance <= red_zone_bytes);
    result.is_certain |= is_near && live && can_leak(each.memory);
    result.is_certain |= is_near && !live && is_argument;
    result.is_certain |= live && each.is_pool && distance == 0;
    if (!is_near && distance > (is_argument ? kReachOfArgument : live ? kReachOfOther : 0)) return;
    const auto rank = std::tuple(each.is_pool, !is_near, !is_argument, !live, distance);
    if (best && *best <= rank) return;
    best = rank;
    result.allocation = each.facts_at(access.tick);
  });
  result.is_valid |= valid_later && !result.is_certain;
  return result;
}

}  // namespace igt::mem
