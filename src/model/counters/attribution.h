// Gives the counts of samples to the work that ran in them.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace igt {

struct Span {
  int64_t start_ns = 0, end_ns = 0;
  uint32_t kind = 0;  // not 0, and the same for all launches of one kernel
};

struct Share {
  int64_t covered_ns = 0;  // how much of the span has samples
  bool overlapped = false;
  bool too_short = false;
  bool below_resolution = false;  // so short that its share says more of its neighbours than of it
  std::vector<double> sums;
};

// The latest samples of one device, each with the same number of counts.
//
// A sample that one span has to itself goes to it whole, since the device was idle for the rest.
// One that several share is divided by the rate that each has in its own whole samples. Those too
// short to have any divide by time what that leaves, within bounds. No count is given twice.
class SampleWindow {
 public:
  explicit SampleWindow(size_t width, size_t capacity = 1 << 15)
      : width_(width), capacity_(capacity) {}

  // One that does not follow the last is dropped. `busy`: some kernel ran in it.
  void add(int64_t start_ns, int64_t end_ns, bool busy, const double* counts);

  // Visits the spans that end by `until_ns` and have samples; those must not be passed again. The
  // others are there as neighbours, and should include all that share a sample with one of these.
  using Visit = std::function<void(size_t span, const Share&)>;
  void share_out(const std::vector<Span>& spans, int64_t until_ns, const Visit& visit);

  int64_t newest_ns() const { return samples_.empty() ? 0 : samples_.back().end_ns; }

 private:
  struct Sample {
    int64_t start_ns, end_ns;
    bool busy;
    bool mixed = false;     // spans of several kinds ran in it
    bool foreign = false;   // a kernel that igt does not know of may have run in it
    uint32_t kind = 0;      // of a span that ran in it
    int64_t given_ns = 0;   // by the spans that have had their share
    int64_t wanted_ns = 0;  // by those of the current share_out

    int64_t length_ns() const { return end_ns - start_ns; }
  };
  class Division;

  void mark_foreign(size_t first, size_t end);

  size_t width_;
  size_t capacity_;
  std::vector<Sample> samples_;
  std::vector<double> counts_;  // what is left to give
};

}  // namespace igt
