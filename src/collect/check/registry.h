#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "collect/check/allocation.h"
#include "collect/check/range_table.h"

namespace igt::mem {

// The allocations that have addresses. Those of the driver are the outer ones, and a custom
// allocator's blocks lie in them. It has no lock of its own.
class Registry {
 public:
  static constexpr size_t kHistoryLimit = 1 << 17;

  // An allocation has ended, or has become a pool.
  std::function<void(const Allocation&, MemoryAction)> on_release = [](auto&, auto) {};

  std::function<void(const Allocation&)> on_add = [](auto&) {};

  // Whatever it overlaps in its own layer must be gone, and is dropped.
  Allocation& add(Allocation allocation);

  // Ends an allocation, and the blocks in it. With `keep`, it stays where it is until dropped.
  void free(Allocation& allocation, uint32_t freed_by, bool keep,
            MemoryAction how = MemoryAction::kFree);
  void free_blocks(uint64_t begin, uint64_t end, uint32_t freed_by);
  void drop(const Allocation& freed);

  // Whose padded extent has that address. An outer one may be freed and kept.
  Allocation* outer_at(uint64_t address);
  Allocation* block_at(uint64_t address);

  // The block, or else the outer one.
  Allocation* at(uint64_t address);

  bool has_outer_in(uint64_t begin, uint64_t end) {
    return !overlapping(outers_, begin, end).empty();
  }
  std::map<uint64_t, Allocation>& outers() { return outers_; }

  // The bases of those that are not freed.
  const std::set<uint64_t>& live_outers() const { return live_outers_; }

  // Every allocation that is remembered. Of those that are freed, the latest come first.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto* layer : {&blocks_, &outers_}) {
      for (const auto& entry : *layer) visit(entry.second);
    }
    std::for_each(history_.rbegin(), history_.rend(), visit);
  }

  // What was freed before this may be forgotten.
  Tick remembers_from() const { return forgotten_; }

  Tick begin_launch() { return now_++; }
  Tick now() const { return now_; }

  // The blocks that are added meanwhile are a graph's.
  void count_captures(int change) { captures_ += change; }
  bool is_capturing() const { return captures_ > 0; }
  void give_to_graphs(Allocation& pool);

  // What a graph's node allocates. It becomes a block, in a pool that stands for the driver's.
  Allocation& add_graphs_own(Allocation block);

  Moment capture_launch() { return moment_++; }
  Moment moment() const { return moment_; }

  // In the order of their addresses. They are right for every moment so far.
  std::vector<GraphZone> graph_zones() const;

  // The block whose zone that access touched, for a launch that was captured then.
  std::optional<AllocationFacts> overrun_in_graph(uint64_t address, uint64_t bytes,
                                                  Moment moment) const;

  // What kernels may touch. In the coarse table, all of a graph's pool is valid.
  const RangeTable& fine() const { return fine_; }
  const RangeTable& coarse() const { return coarse_; }

  // The outer ones that igt saw being made, with their padding, until they are dropped.
  const RangeTable& owned() const { return owned_; }

  // It changes when any allocation ends.
  uint64_t frees() const { return frees_; }

 private:
  using Layer = std::map<uint64_t, Allocation>;  // by base

  static std::vector<Allocation*> overlapping(Layer& layer, uint64_t begin, uint64_t end);
  Layer& layer_of(const Allocation& allocation) {
    return is_block(allocation.memory) ? blocks_ : outers_;
  }
  void make_pool(Allocation& outer);
  template <class Visit>
  void for_each_graph_zone(Visit visit) const;

  Layer outers_, blocks_;
  std::set<uint64_t> live_outers_;
  std::deque<Allocation> history_;
  RangeTable fine_, coarse_, owned_;
  uint64_t frees_ = 0;
  std::vector<std::pair<GraphZone, AllocationFacts>> past_zones_;
  int captures_ = 0;
  Moment moment_ = 1;
  Tick now_ = 1, forgotten_ = 0;
};

}  // namespace igt::mem
