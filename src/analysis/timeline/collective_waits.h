#pragma once

#include <functional>

#include "analysis/timeline/timeline_index.h"

namespace igt {

// Finds each collective on the other ranks of a job, and how long each rank waited in it. No rank
// leaves one before all have entered, so they are told by their names and times alone. That holds
// where the ranks' traces begin at different steps, and for groups of some of the ranks.
class CollectiveWaits {
 public:
  // Each rank has an equal share of the `most` arrivals that are kept.
  explicit CollectiveWaits(const Catalog& catalog, size_t most = 2'000'000);

  // `entry` is that row's, in a lane with that key. Any row may be given.
  void add(const Work& work, const LaneKey& key, const Datum& entry);
  void add(const Range& range, const LaneKey& key, const Datum& entry);

  int64_t left_out() const { return left_out_; }

  // Gives each rank's wait, for a lane of LaneKind::kCollective. `last_rank` is the one that came
  // last, unless that is this one.
  using Visit =
      std::function<void(const LaneKey& key, const Datum& wait, std::optional<uint32_t> last_rank)>;
  void finish(const Visit& visit);

 private:
  struct Arrival {
    LaneKey key;
    Datum entry;
  };
  using ByRank = std::map<uint32_t, std::vector<Arrival>>;

  void add(const LaneKey& key, const Datum& entry, bool is_of_all);
  void match(ByRank& arrivals, bool is_of_all, const Visit& visit);

  const Catalog& catalog_;
  const size_t ranks_, most_;
  std::unordered_map<uint32_t, bool> communicates_;       // by a kernel's name
  std::map<std::pair<uint32_t, bool>, ByRank> arrivals_;  // by name, and whether all take part
  std::unordered_map<uint32_t, size_t> seen_;             // by rank
  int64_t left_out_ = 0, first_lost_ns_ = INT64_MAX;
  uint32_t matched_ = 0;
};

}  // namespace igt
