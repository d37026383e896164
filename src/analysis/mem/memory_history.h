#pragma once

#include <unordered_map>

#include "analysis/mem/ledger.h"

namespace igt {

// What each site held at one place over time, in bounded memory. The changes are cut into
// stretches of equally many, and each stretch keeps the moment at which it was fullest. So the peak
// is always among the moments, and a long start-up takes no room from the steps.
class MemoryHistory {
 public:
  struct Moment {
    int64_t time_ns = 0, bytes = -1;
    std::vector<std::pair<uint32_t, int64_t>> by_site;  // the largest
  };

  void add(const MemoryLedger::Change& change);
  std::vector<Moment> moments() const;

 private:
  Moment fullest_of_stretch() const;

  std::vector<Moment> moments_;
  int64_t changes_in_stretch_ = 1, changes_ = 0;
  Moment fullest_;
  std::unordered_map<uint32_t, int64_t> held_;               // by site, as of `fullest_`
  std::vector<std::pair<uint32_t, int64_t>> changes_since_;  // not yet in `held_`
};

}  // namespace igt
