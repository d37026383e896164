#include "tools/common/spelling.h"

#include <algorithm>
#include <cctype>
#include <vector>

namespace igt {
namespace {

constexpr size_t kLongestName = 40;

// Counts letters added, dropped, replaced, or swapped with a neighbour.
size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == b[j - 1];
  };
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& best = cost[i][j];
      best = i + j;
      if (i == 0 || j == 0) continue;
      best = std::min(
          {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        best = std::min(best, cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

bool looks_like(std::string_view typed, std::string_view wanted) {
  return typed.size() < kLongestName && edit_distance(typed, wanted) <= (typed.size() + 2) / 4;
}

}  // namespace igt
