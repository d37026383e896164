#include "analysis/explain/period.h"

#include <algorithm>
#include <map>

namespace igt {
namespace {

constexpr size_t kFewestPeriods = 3, kFewestInLayer = 4;

// A model's layers repeat too, and a little less evenly than its steps. An epoch is as even as its
// steps, and of two so close the shorter is wanted.
constexpr double kAsGood = 0.97, kAsGoodForLayers = 0.995;

// How much of what precedes a loop can pass for the end of its round.
constexpr size_t kMostShift = 3;

using Items = std::vector<uint32_t>;

struct Candidate {
  size_t first, last, anchor_length, length;
  double coverage;
  size_t rounds;
  double even_coverage;  // by the rounds of just the usual length
  bool is_layer = false;
};

bool is_near(size_t length, size_t usual) {
  return 10 * std::max(length, usual) <= 11 * std::min(length, usual);
}

// Calls `visit` with the places, in order, of each different run of `length` items.
template <typename Visit>
void for_each_run(const Items& sequence, size_t length, Visit visit) {
  std::vector<std::pair<uint64_t, size_t>> hashed;
  for (size_t i = 0; i + length <= sequence.size(); ++i) {
    uint64_t hash = 0;
    for (size_t k = 0; k < length; ++k) hash = (hash ^ sequence[i + k]) * 0x9E3779B97F4A7C15 + 1;
    hashed.emplace_back(hash, i);
  }
  std::sort(hashed.begin(), hashed.end());
  std::vector<size_t> places;
  for (size_t i = 0; i < hashed.size(); ++i) {
    places.push_back(hashed[i].second);
    if (i + 1 < hashed.size() && hashed[i + 1].first == hashed[i].first) continue;
    visit(places);
    places.clear();
  }
}

// A rare item can come at even distances by chance. In a loop what lies between comes again too.
class Recurrence {
 public:
  explicit Recurrence(const Items& sequence) : ahead_(sequence.size(), SIZE_MAX) {
    for_each_run(sequence, kRun, [&](const std::vector<size_t>& places) {
      for (size_t i = 1; i < places.size(); ++i) ahead_[places[i - 1]] = places[i] - places[i - 1];
    });
  }

  bool comes_again(size_t from, size_t length) const {
    constexpr size_t kSamples = 8;
    if (from + 2 * length + kRun > ahead_.size() + 1 && length < kSamples) return true;
    size_t found = 0;
    for (size_t k = 0; k < kSamples; ++k)
      found += ahead_[from + k * length / kSamples] <= length + length / 4 ? 1 : 0;
    return 2 * found >= kSamples;
  }

 private:
  static constexpr size_t kRun = 3;

  std::vector<size_t> ahead_;  // how far it is to the same run of items
};

// `places` are those of one anchor, in order.
std::optional<Candidate> judge(const std::vector<size_t>& places, size_t anchor_length,
                               size_t total, const Recurrence& recurrence) {
  if (places.size() < kFewestPeriods) return std::nullopt;
  std::vector<size_t> lengths;
  for (size_t i = 1; i < places.size(); ++i) lengths.push_back(places[i] - places[i - 1]);
  const auto middle = lengths.begin() + static_cast<ptrdiff_t>(lengths.size() / 2);
  std::nth_element(lengths.begin(), middle, lengths.end());
  const size_t usual = *middle;
  size_t first = total, last = 0, covered = usual, evenly = usual, rounds = 1;
  for (size_t i = 1; i < places.size(); ++i) {
    const size_t length = places[i] - places[i - 1];
    if (!is_near(length, usual) || !recurrence.comes_again(places[i - 1], length)) continue;
    first = std::min(first, places[i - 1]);
    last = places[i];
    covered += length;
    evenly += length == usual ? length : 0;
    ++rounds;
  }
  if (rounds < kFewestPeriods || usual < anchor_length) return std::nullopt;
  const auto share = [&](size_t items) {
    return std::min(1.0, static_cast<double>(items) / static_cast<double>(total));
  };
  return Candidate{first, last, anchor_length, usual, share(covered), rounds, share(evenly)};
}

bool has_input(const std::vector<ItemHint>& hints, const Candidate& loop) {
  return !hints.empty() && hints[loop.first].follows_upload && hints[loop.last].follows_upload;
}

// A layer has several kernels, multiplies matrices, and has none of what a step does once.
void mark_layers(const std::vector<ItemHint>& hints, std::vector<Candidate>& candidates) {
  std::vector<std::pair<size_t, size_t>> sums{{0, 0}};
  for (const ItemHint& each : hints) {
    sums.emplace_back(sums.back().first + (each.is_of_layer ? 1 : 0),
                      sums.back().second + (each.is_of_step ? 1 : 0));
  }
  for (size_t i = 0; i < candidates.size() && !hints.empty(); ++i) {
    Candidate& each = candidates[i];
    const size_t products = sums[each.last].first - sums[each.first].first;
    const size_t of_step = sums[each.last].second - sums[each.first].second;
    each.is_layer = each.length >= kFewestInLayer && products >= each.rounds - 1 &&
                    2 * of_step < each.rounds - 1;
  }
}

// An anchor that comes twice in a step, as in its forward and its backward pass, cuts it into parts
// that may be about as long as each other. They are far less even than the steps.
bool is_part_of(const Candidate& part, const Candidate& whole) {
  constexpr size_t kMostParts = 3;
  return !is_near(part.length, whole.length) && part.length < whole.length &&
         10 * whole.length <= 11 * kMostParts * part.length &&
         part.even_coverage < 0.75 * whole.even_coverage;
}

// The shortest of the loops that account for about the most, with each anchor that it has.
std::vector<Candidate> best_candidates(const Items& sequence, const std::vector<ItemHint>& hints) {
  const Recurrence recurrence(sequence);
  std::vector<Candidate> candidates;
  double best = 0;
  for (const size_t anchor_length : {1, 2, 4, 16}) {
    for_each_run(sequence, anchor_length, [&](const std::vector<size_t>& places) {
      const auto candidate = judge(places, anchor_length, sequence.size(), recurrence);
      if (!candidate) return;
      candidates.push_back(*candidate);
      best = std::max(best, candidate->coverage);
    });
  }
  const auto drop = [&](auto unwanted) {
    candidates.erase(std::remove_if(candidates.begin(), candidates.end(), unwanted),
                     candidates.end());
  };
  // Seen from its input, a first round that also sets things up is no round, and costs coverage.
  std::vector<Candidate> fed;
  std::copy_if(
      candidates.begin(), candidates.end(), std::back_inserter(fed),
      [&](const Candidate& each) { return has_input(hints, each) && each.coverage >= 0.6 * best; });
  drop([&](const Candidate& each) { return best < 0.5 || each.coverage < kAsGood * best; });
  mark_layers(hints, candidates);
  const auto is_layer = [](const Candidate& each) { return each.is_layer; };
  if (!std::all_of(candidates.begin(), candidates.end(), is_layer)) drop(is_layer);
  // Where nothing marks a step, the loop that leaves the least over is taken for one.
  if (candidates.empty()) return {};
  const Candidate evenest = *std::max_element(
      candidates.begin(), candidates.end(),
      [](const Candidate& a, const Candidate& b) { return a.even_coverage < b.even_coverage; });
  drop([&](const Candidate& each) {
    return each.is_layer ? each.even_coverage < kAsGoodForLayers * evenest.even_coverage
                         : !has_input(hints, each) && is_part_of(each, evenest);
  });
  size_t shortest = SIZE_MAX;
  for (const Candidate& each : candidates) shortest = std::min(shortest, each.length);
  drop([&](const Candidate& each) { return !is_near(each.length, shortest); });
  std::copy_if(fed.begin(), fed.end(), std::back_inserter(candidates), [&](const Candidate& each) {
    return !candidates.empty() && is_near(each.length, shortest) && each.coverage < kAsGood * best;
  });
  return candidates;
}

bool ends_with_a_whole_round(const Items& sequence, const Candidate& loop) {
  if (loop.last < loop.length || loop.last + loop.length > sequence.size()) return false;
  const auto round = sequence.begin() + static_cast<ptrdiff_t>(loop.last);
  return std::equal(round - static_cast<ptrdiff_t>(loop.length), round, round);
}

// A benchmark often runs a model just twice, to warm up and to measure. Only a long round of many
// different items, with little before it, shows that this is no chance.
std::optional<Repetition> find_second_pass(const Items& sequence) {
  constexpr size_t kFewestDifferent = 8;
  const size_t size = sequence.size();
  for (size_t length = size / 2; length >= kFewestDifferent && 20 * length >= 9 * size; --length) {
    const auto second = sequence.end() - static_cast<ptrdiff_t>(length);
    if (!std::equal(second, sequence.end(), second - static_cast<ptrdiff_t>(length))) continue;
    std::map<uint32_t, int> counts;
    std::for_each(second, sequence.end(), [&](uint32_t item) { ++counts[item]; });
    const auto is_single = [](const auto& entry) { return entry.second == 1; };
    if (counts.size() < kFewestDifferent || std::none_of(counts.begin(), counts.end(), is_single))
      break;
    return Repetition{{second, second + static_cast<ptrdiff_t>(std::min<size_t>(length, 16))},
                      length};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Repetition> find_repetition(const Items& sequence,
                                          const std::vector<ItemHint>& hints) {
  std::vector<Candidate> candidates = best_candidates(sequence, hints);
  const auto is_doubtful = [](const Candidate& each) {
    return each.is_layer || (each.coverage < 0.9 && each.rounds < 10);
  };
  if (std::all_of(candidates.begin(), candidates.end(), is_doubtful)) {
    if (auto twice = find_second_pass(sequence)) return twice;
  }
  if (candidates.empty()) return std::nullopt;
  // Any item of a round would do as an anchor. The first to appear is where the loop begins.
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Candidate& a, const Candidate& b) { return a.first < b.first; });
  const Candidate* chosen = &candidates.front();
  for (const Candidate& each : candidates) {
    if (hints.empty() || each.first > candidates.front().first + kMostShift) break;
    if (each.last > chosen->last && hints[each.last].pause_ns / 2 > hints[chosen->last].pause_ns &&
        ends_with_a_whole_round(sequence, each))
      chosen = &each;
  }
  // Unless the first round differs from the rest. A step still starts where its input arrives.
  const auto fed = std::find_if(candidates.begin(), candidates.end(),
                                [&](const Candidate& each) { return has_input(hints, each); });
  if (!has_input(hints, *chosen) && fed != candidates.end()) chosen = &*fed;
  const auto start = sequence.begin() + static_cast<ptrdiff_t>(chosen->first);
  return Repetition{{start, start + static_cast<ptrdiff_t>(chosen->anchor_length)},
                    chosen->length,
                    chosen->is_layer};
}

}  // namespace igt
