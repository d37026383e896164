#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/saturate.h"

namespace igt {

// Exact statistics of non-negative times. Only integers are summed, so neither the order of the
// values nor that of merging changes a result.
struct Durations {
  int64_t count = 0;
  int64_t total_ns = 0;
  int64_t min_ns = INT64_MAX;
  int64_t max_ns = 0;
  __uint128_t sum_of_squares = 0;

  void add(int64_t ns) {
    ++count;
    add_to(total_ns, ns);
    min_ns = std::min(min_ns, ns);
    max_ns = std::max(max_ns, ns);
    sum_of_squares += static_cast<__uint128_t>(ns) * static_cast<uint64_t>(ns);
  }
  void merge(const Durations& other);

  // These need a count above zero.
  int64_t mean_ns() const;
  int64_t stddev_ns() const;

  // The sum of squared distances from the mean, were there `values` of them and the rest zero.
  double squared_deviations(int64_t values) const;
};

// Percentiles within 0.8% of the true value, in memory that grows with the spread of the values
// and not with their number.
class Histogram {
 public:
  // `spare_bytes` is how much more memory it may take. A value that needs more is left out.
  void add(int64_t ns, size_t& spare_bytes) {
    const auto [octave, step] = place_of(ns);
    if (pages_[octave] == 0) return add_elsewhere({octave, step}, spare_bytes);
    ++counts_[(pages_[octave] - 1) * kSteps + step];
  }

  // Starts to fetch the memory that adding `ns` will need. GCC drops a call that only prefetches.
  [[gnu::always_inline]] void prefetch(int64_t ns) const {
    const auto [octave, step] = place_of(ns);
    if (pages_[octave] != 0) __builtin_prefetch(&counts_[(pages_[octave] - 1) * kSteps + step], 1);
  }

  void merge(const Histogram& other);

  // The value that `percent` of the others do not exceed. `of` describes the same values.
  // Nothing where some were left out.
  std::optional<int64_t> percentile_ns(int percent, const Durations& of) const;

 private:
  static constexpr unsigned kStepBits = 6;
  static constexpr uint64_t kSteps = 1 << kStepBits;
  static constexpr size_t kPageBytes = kSteps * sizeof(int64_t);
  static constexpr size_t kMostListed = kPageBytes / sizeof(uint16_t);

  struct Place {
    unsigned octave;
    uint64_t step;
  };

  static Place place_of(int64_t ns) {
    const auto value = static_cast<uint64_t>(ns);
    if (value < kSteps) return {0, value};
    const unsigned octave = 64 - kStepBits - __builtin_clzll(value);
    return {octave, (value >> (octave - 1)) % kSteps};
  }

  void add_elsewhere(Place place, size_t& spare_bytes);
  size_t first_count(size_t octave);
  void count_listed();

  std::array<uint8_t, 64 - kStepBits> pages_{};  // where each octave is in counts_, from 1
  bool whole_ = true;
  std::vector<int64_t> counts_;
  // Most of a program's many names are rare. Until there are counts, each value's place is listed.
  std::vector<uint16_t> listed_;
};

}  // namespace igt
