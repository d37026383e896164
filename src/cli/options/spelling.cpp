#include "cli/options/spelling.h"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <tuple>

#include "base/strings.h"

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

std::string nearest(std::string_view typed, const std::vector<std::string>& names) {
  std::string best;
  std::pair best_rank(true, SIZE_MAX);
  for (const auto& name : names) {
    const size_t gap = std::max(name.size(), typed.size()) - std::min(name.size(), typed.size());
    const bool holds_it = contains(name, typed);
    if (!holds_it && gap >= best_rank.second) continue;
    const size_t slips = edit_distance(typed, name);
    const std::pair rank(!holds_it && slips > 2, slips);
    if (rank < best_rank) std::tie(best_rank, best) = std::tie(rank, name);
  }
  return best;
}

}  // namespace igt
