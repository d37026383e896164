#include "analysis/busy_time.h"

#include <algorithm>

namespace igt {

void BusyTime::add(int64_t start_ns, int64_t end_ns) {
  if (start_ns < retired_until_ns_) add_late(start_ns, std::min(end_ns, retired_until_ns_));
  first_ns_ = std::min(first_ns_, start_ns);
  last_ns_ = std::max(last_ns_, end_ns);
  start_ns = std::max(start_ns, retired_until_ns_);
  if (end_ns <= start_ns) return;
  if (sorted_ == held_.size() && (held_.empty() || start_ns > held_.back().end_ns)) ++sorted_;
  held_.push_back({start_ns, end_ns});
  if (held_.size() >= capacity_) retire_older_half();
}

// What it overlaps is forgotten, so it is taken to meet idle time in the usual proportion.
void BusyTime::add_late(int64_t start_ns, int64_t end_ns) {
  exact_ = false;
  retired_busy_ns_ += std::max<int64_t>(0, std::min(end_ns, first_ns_) - start_ns);
  const int64_t within_ns = std::max<int64_t>(0, end_ns - std::max(start_ns, first_ns_));
  const int64_t span_ns = retired_until_ns_ - std::min(first_ns_, start_ns);
  const int64_t idle_ns = span_ns - retired_busy_ns_;
  retired_busy_ns_ += static_cast<int64_t>(static_cast<__int128_t>(within_ns) * idle_ns / span_ns);
}

void BusyTime::unite(std::vector<Interval>& intervals, size_t sorted) {
  if (sorted == intervals.size()) return;
  const auto by_start = [](const Interval& a, const Interval& b) {
    return a.start_ns < b.start_ns;
  };
  const auto middle = intervals.begin() + static_cast<ptrdiff_t>(sorted);
  std::stable_sort(middle, intervals.end(), by_start);  // a merge sort: quick on sorted stretches
  std::inplace_merge(intervals.begin(), middle, intervals.end(), by_start);
  auto last = intervals.begin();
  for (const Interval& interval : intervals) {
    if (interval.start_ns <= last->end_ns) {
      last->end_ns = std::max(last->end_ns, interval.end_ns);
    } else {
      *++last = interval;
    }
  }
  intervals.erase(last + 1, intervals.end());
}

void BusyTime::retire_older_half() {
  unite(held_, sorted_);
  const auto kept = held_.end() - static_cast<ptrdiff_t>(std::min(held_.size(), capacity_ / 2));
  for (auto interval = held_.begin(); interval != kept; ++interval) {
    retired_busy_ns_ += interval->end_ns - interval->start_ns;
    retired_until_ns_ = interval->end_ns;
  }
  held_.erase(held_.begin(), kept);
  sorted_ = held_.size();
}

BusyTime::Result BusyTime::result() const {
  if (empty()) return {};
  std::vector<Interval> united;
  if (sorted_ != held_.size()) unite(united = held_, sorted_);
  Result result{last_ns_ - first_ns_, retired_busy_ns_, exact_};
  for (const Interval& interval : united.empty() ? held_ : united) {
    result.busy_ns += interval.end_ns - interval.start_ns;
  }
  return result;
}

}  // namespace igt
