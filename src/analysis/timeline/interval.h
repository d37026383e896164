#pragma once

#include "analysis/timeline/timeline_index.h"

namespace igt {

struct NameTotals {
  uint64_t kind_and_name;
  uint32_t lane;  // one of their kind
  int64_t count, total_ns, min_ns, max_ns;

  uint32_t name() const { return static_cast<uint32_t>(kind_and_name); }
  void merge(const NameTotals& more);
};

// The totals by name of what starts in a stretch of time, each device's busy time and longest idle
// gaps in it, and the host's time by line. viewer/src/data/interval.ts does the same for a page
// that has no server.
class Intervals {
 public:
  // The index must outlive it. An answer reads every event of its stretch.
  explicit Intervals(const TimelineIndex& index);
  // Adds the trace up in slices of about that many events. An answer reads only those at its ends.
  Intervals(const TimelineIndex& index, int64_t events_in_slice);
  Intervals(const TimelineIndex& index, Restoring& restore);
  ~Intervals();

  void store(Storing& store) const;

  // Past the `most_names` that take longest, names are added up by their kind and category.
  Value statistics(int64_t from_ns, int64_t to_ns, size_t most_names) const;
  // Those that take longest come first.
  std::vector<NameTotals> names(int64_t from_ns, int64_t to_ns) const;

 private:
  class Totals;

  Totals totals(int64_t from_ns, int64_t to_ns) const;

  const TimelineIndex& index_;
  std::vector<int64_t> cuts_ns_;             // a slice lies between two
  std::vector<std::vector<Totals>> levels_;  // the slices, and then sums of a few at a time
};

}  // namespace igt
