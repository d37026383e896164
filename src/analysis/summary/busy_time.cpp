#include "analysis/summary/busy_time.h"

#include <algorithm>

namespace igt {

void BusyTime::add(int64_t start_ns, int64_t end_ns) {
  if (start_ns < retired_until_ns_) add_late(start_ns, std::min(end_ns, retired_until_ns_));
  first_ns_ = std::min(first_ns_, start_ns);
  last_ns_ = std::max(last_ns_, end_ns);
  start_ns = std::max(start_ns, retired_until_ns_);
  if (end_ns <= start_ns) return;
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

// A merge sort that moves only what is out of place. Each stream's work comes in order, and
// overlaps that of the others for a short stretch, so that is little.
void BusyTime::sort(Interval* first, Interval* last) {
  const auto by_start = [](const Interval& a, const Interval& b) {
    return a.start_ns < b.start_ns;
  };
  std::vector<Interval*> ends;  // of the sorted stretches
  for (Interval* at = first; at != last;)
    ends.push_back(at = std::is_sorted_until(at, last, by_start));
  while (ends.size() > 1) {
    size_t kept = 0;
    for (size_t i = 0; i < ends.size(); i += 2) {
      Interval* begin = kept > 0 ? ends[kept - 1] : first;
      Interval* middle = ends[i];
      Interval* end = ends[kept++] = ends[std::min(i + 1, ends.size() - 1)];
      if (middle == end) continue;
      std::inplace_merge(std::upper_bound(begin, middle, *middle, by_start), middle,
                         std::lower_bound(middle, end, middle[-1], by_start), by_start);
    }
    ends.resize(kept);
  }
}

void BusyTime::unite(std::vector<Interval>& intervals) {
  if (intervals.empty()) return;
  sort(intervals.data(), intervals.data() + intervals.size());
  // With no branch, since whether two neighbours touch is a matter of chance.
  size_t last = 0;
  Interval open = intervals.front();
  for (const Interval next : intervals) {
    const bool apart = next.start_ns > open.end_ns;
    last += apart ? 1 : 0;
    open = {apart ? next.start_ns : open.start_ns, std::max(open.end_ns, next.end_ns)};
    intervals[last] = open;
  }
  intervals.resize(last + 1);
}

void BusyTime::retire_older_half() {
  unite(held_);
  const auto kept = held_.end() - static_cast<ptrdiff_t>(std::min(held_.size(), capacity_ / 2));
  for (auto interval = held_.begin(); interval != kept; ++interval) {
    retired_busy_ns_ += interval->end_ns - interval->start_ns;
    retired_until_ns_ = interval->end_ns;
  }
  held_.erase(held_.begin(), kept);
}

BusyTime::Result BusyTime::result() const {
  if (empty()) return {};
  std::vector<Interval> united = held_;
  unite(united);
  Result result{last_ns_ - first_ns_, retired_busy_ns_, exact_};
  for (const Interval& interval : united) result.busy_ns += interval.end_ns - interval.start_ns;
  return result;
}

}  // namespace igt
