#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace igt {

// The length of the union of intervals that arrive roughly in order, in bounded memory.
// It is exact unless an interval reaches back past all those still held, and then says so.
class BusyTime {
 public:
  struct Result {
    int64_t span_ns = 0;  // from the first start to the last end
    int64_t busy_ns = 0;
    bool exact = true;
  };

  explicit BusyTime(size_t capacity = 1 << 18) : capacity_(capacity) {}

  void add(int64_t start_ns, int64_t end_ns);
  bool empty() const { return first_ns_ == INT64_MAX; }
  Result result() const;

 private:
  struct Interval {
    int64_t start_ns, end_ns;
  };

  static void sort(Interval* first, Interval* last);
  static void unite(std::vector<Interval>& intervals);
  void add_late(int64_t start_ns, int64_t end_ns);
  void retire_older_half();

  size_t capacity_;
  std::vector<Interval> held_;
  int64_t first_ns_ = INT64_MAX;
  int64_t last_ns_ = 0;
  int64_t retired_until_ns_ = 0;
  int64_t retired_busy_ns_ = 0;
  bool exact_ = true;
};

}  // namespace igt
