#pragma once

#include <set>

#include "analysis/explain/slice.h"

namespace igt {

// Which range the host was in, at each moment between two calls.
class HostRanges {
 public:
  explicit HostRanges(const Slice& slice);

  // Shares the time from `from_ns` until a step starts among the innermost ranges of its thread,
  // or else of the thread that made the call before. The name is 0 where there is none.
  std::map<uint32_t, int64_t> before(Index step, int64_t from_ns) const;

  // Whether it spent most of that time in MPI's collectives.
  bool waits_for_ranks(Index step, int64_t from_ns) const;

 private:
  struct Stretch {
    int64_t start_ns, end_ns;
    NameId name;
  };
  class Sweep;

  template <class Inside, class Outside>
  void divide(const Step& step, int64_t from_ns, int64_t to_ns, Inside inside,
              Outside outside) const;

  const Slice& slice_;
  std::set<uint32_t> collectives_;                              // their names
  std::unordered_map<uint64_t, std::vector<Stretch>> threads_;  // each in order, with no overlap
};

}  // namespace igt
