#include "analysis/explain/period.h"

#include <algorithm>

namespace igt {
namespace {

constexpr size_t kFewestRounds = 3;

// A model's layers repeat too, and a little less evenly than its steps. An epoch is as even as its
// steps, and of two so close the shorter is wanted.
constexpr double kAsGood = 0.97;

struct Candidate {
  size_t first, anchor_length, length;
  double coverage;
};

bool is_near(size_t length, size_t usual) {
  return 10 * std::max(length, usual) <= 11 * std::min(length, usual);
}

// `places` are those of one anchor, in order.
std::optional<Candidate> judge(const std::vector<size_t>& places, size_t anchor_length,
                               size_t total) {
  if (places.size() < kFewestRounds) return std::nullopt;
  std::vector<size_t> lengths;
  for (size_t i = 1; i < places.size(); ++i) lengths.push_back(places[i] - places[i - 1]);
  const auto middle = lengths.begin() + static_cast<ptrdiff_t>(lengths.size() / 2);
  std::nth_element(lengths.begin(), middle, lengths.end());
  const size_t usual = *middle;
  size_t first = total, covered = usual, rounds = 1;
  for (size_t i = 1; i < places.size(); ++i) {
    if (!is_near(places[i] - places[i - 1], usual)) continue;
    first = std::min(first, places[i - 1]);
    covered += places[i] - places[i - 1];
    ++rounds;
  }
  if (rounds < kFewestRounds) return std::nullopt;
  return Candidate{first, anchor_length, usual,
                   std::min(1.0, static_cast<double>(covered) / static_cast<double>(total))};
}

void add_candidates(const std::vector<uint32_t>& sequence, size_t anchor_length,
                    std::vector<Candidate>& candidates) {
  std::vector<std::pair<uint64_t, size_t>> hashed;
  for (size_t i = 0; i + anchor_length <= sequence.size(); ++i) {
    uint64_t hash = 0;
    for (size_t k = 0; k < anchor_length; ++k)
      hash = (hash ^ sequence[i + k]) * 0x9E3779B97F4A7C15 + 1;
    hashed.emplace_back(hash, i);
  }
  std::sort(hashed.begin(), hashed.end());
  std::vector<size_t> places;
  for (size_t i = 0; i < hashed.size(); ++i) {
    places.push_back(hashed[i].second);
    if (i + 1 < hashed.size() && hashed[i + 1].first == hashed[i].first) continue;
    const auto candidate = judge(places, anchor_length, sequence.size());
    if (candidate && candidate->length >= anchor_length) candidates.push_back(*candidate);
    places.clear();
  }
}

}  // namespace

std::optional<Repetition> find_repetition(const std::vector<uint32_t>& sequence) {
  std::vector<Candidate> candidates;
  for (const size_t anchor_length : {1, 2, 4, 16})
    add_candidates(sequence, anchor_length, candidates);
  double best = 0;
  for (const Candidate& each : candidates) best = std::max(best, each.coverage);
  if (best < 0.5) return std::nullopt;
  const auto is_good = [&](const Candidate& each) { return each.coverage >= kAsGood * best; };
  size_t shortest = SIZE_MAX;
  for (const Candidate& each : candidates) {
    if (is_good(each)) shortest = std::min(shortest, each.length);
  }
  // Any item of a round would do as an anchor. The first to appear is where the loop begins.
  const Candidate* chosen = &candidates.front();
  size_t earliest = SIZE_MAX;
  for (const Candidate& each : candidates) {
    if (!is_good(each) || !is_near(each.length, shortest) || each.first >= earliest) continue;
    earliest = each.first;
    chosen = &each;
  }
  const auto start = sequence.begin() + static_cast<ptrdiff_t>(chosen->first);
  return Repetition{{start, start + static_cast<ptrdiff_t>(chosen->anchor_length)}, chosen->length};
}

}  // namespace igt
