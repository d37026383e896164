#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace igt {

// Sums of values from a file stop at the limit instead of wrapping.
inline int64_t saturating_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return b > 0 ? std::numeric_limits<int64_t>::max() : std::numeric_limits<int64_t>::min();
}

inline void add_to(int64_t& sum, int64_t value) { sum = saturating_add(sum, value); }

inline int64_t saturating_round(double amount) {
  return std::llround(std::clamp(amount, -9e18, 9e18));
}

}  // namespace igt
