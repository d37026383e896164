#pragma once

#include "analysis/live/live_totals.h"
#include "base/clock.h"
#include "cli/terminal/screen.h"

namespace igt {

// --live. On a terminal it is drawn in place; otherwise each second's table follows the last.
class LiveTable {
 public:
  LiveTable(const Catalog& catalog, size_t top, bool beside_program)
      : catalog_(catalog), totals_(catalog), top_(top), screen_(beside_program, 2) {}

  void add(const Rows& rows) { totals_.add(rows); }
  void tick(bool is_paused);
  void clear() { screen_.clear(); }

 private:
  std::vector<std::string> lines(const TextOptions& look, size_t most, bool is_paused);

  const Catalog& catalog_;
  LiveTotals totals_;
  const size_t top_;
  Screen screen_;
  Period period_{kSecond - 100 * kMillisecond};
  int64_t recording_since_ns_ = 0;
};

}  // namespace igt
