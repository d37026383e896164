#pragma once

#include "analysis/summary/busy_time.h"
#include "analysis/table.h"
#include "format/catalog.h"

namespace igt {

// The work of the last few seconds, for a table that is refreshed while a program runs.
class LiveTotals {
 public:
  explicit LiveTotals(const Catalog& catalog) : catalog_(catalog) {}

  void add(const Rows& rows);

  // Of the second that ends at `end_ns`, with at most `top` kernels. Earlier work is forgotten.
  Report take_second(int64_t end_ns, size_t top);

 private:
  struct Time {
    int64_t calls = 0, time_ns = 0;
  };
  struct Slot {
    std::unordered_map<uint32_t, Time> work;
    std::map<uint32_t, BusyTime> devices;
  };

  const Catalog& catalog_;
  std::map<int64_t, Slot> slots_;  // by their number on the host's clock
  std::unordered_map<uint32_t, Time> totals_;
};

}  // namespace igt
