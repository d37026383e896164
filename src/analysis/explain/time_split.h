#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "base/saturate.h"

namespace igt {

enum class Use : uint8_t { kCompute, kCommunication, kCopy };

// Each has its start and its end.
using Stretches = std::vector<std::pair<int64_t, int64_t>>;

// In order, with no overlap.
inline Stretches union_of(Stretches all) {
  std::sort(all.begin(), all.end());
  Stretches joined;
  for (const auto& each : all) {
    if (joined.empty() || each.first > joined.back().second) joined.push_back(each);
    joined.back().second = std::max(joined.back().second, each.second);
  }
  return joined;
}

// How much of that stretch lies in a union of others.
inline int64_t overlap_ns(int64_t from_ns, int64_t to_ns, const Stretches& joined) {
  int64_t sum_ns = 0;
  auto each = std::partition_point(joined.begin(), joined.end(),
                                   [&](const auto& one) { return one.second <= from_ns; });
  for (; each != joined.end() && each->first < to_ns; ++each)
    sum_ns += std::max<int64_t>(0, std::min(each->second, to_ns) - std::max(each->first, from_ns));
  return sum_ns;
}

// A device's time, by the set of things that it was doing at once.
struct TimeSplit {
  std::array<int64_t, 8> by_set{};  // a bit for each Use

  int64_t idle_ns() const { return by_set[0]; }
  int64_t span_ns() const { return sum(0); }
  int64_t time_ns(Use use) const { return sum(bit(use)); }
  int64_t both_ns(Use a, Use b) const { return sum(bit(a) | bit(b)); }
  int64_t overlap_ns() const { return sum(0b011) + by_set[0b101] + by_set[0b110]; }

  void merge(const TimeSplit& other) {
    for (size_t set = 0; set < by_set.size(); ++set) add_to(by_set[set], other.by_set[set]);
  }

  static unsigned bit(Use use) { return 1U << static_cast<unsigned>(use); }

 private:
  int64_t sum(unsigned bits) const {
    int64_t total_ns = 0;
    for (unsigned set = 0; set < by_set.size(); ++set) {
      if ((set & bits) == bits) add_to(total_ns, by_set[set]);
    }
    return total_ns;
  }
};

// Splits the time from the first interval to the last. They must come by their start.
class TimeSplitter {
 public:
  // Returns how long the device had been idle.
  int64_t add(Use use, int64_t start_ns, int64_t end_ns) {
    if (now_ns_ == kNever) now_ns_ = start_ns;
    const int64_t idle_before_ns = split_.idle_ns();
    advance_to(start_ns);
    int64_t& until_ns = until_ns_[static_cast<size_t>(use)];
    until_ns = std::max(until_ns, end_ns);
    return split_.idle_ns() - idle_before_ns;
  }

  TimeSplit finish() {
    advance_to(*std::max_element(until_ns_.begin(), until_ns_.end()));
    return split_;
  }

 private:
  static constexpr int64_t kNever = INT64_MIN;

  void advance_to(int64_t time_ns) {
    while (now_ns_ < time_ns) {
      unsigned set = 0;
      int64_t next_ns = time_ns;
      for (unsigned use = 0; use < until_ns_.size(); ++use) {
        if (until_ns_[use] <= now_ns_) continue;
        set |= 1U << use;
        next_ns = std::min(next_ns, until_ns_[use]);
      }
      split_.by_set[set] += next_ns - now_ns_;
      now_ns_ = next_ns;
    }
  }

  TimeSplit split_;
  std::array<int64_t, 3> until_ns_{kNever, kNever, kNever};
  int64_t now_ns_ = kNever;
};

}  // namespace igt
