#include "analysis/durations.h"

#include <cmath>
#include <utility>

namespace igt {

void Durations::merge(const Durations& other) {
  count += other.count;
  add_to(total_ns, other.total_ns);
  min_ns = std::min(min_ns, other.min_ns);
  max_ns = std::max(max_ns, other.max_ns);
  sum_of_squares += other.sum_of_squares;
}

int64_t Durations::mean_ns() const {
  return total_ns / count + (2 * (total_ns % count) >= count ? 1 : 0);
}

double Durations::squared_deviations(int64_t values) const {
  const auto total = static_cast<__uint128_t>(total_ns);
  const __uint128_t of_mean = total * total / static_cast<uint64_t>(values);
  return sum_of_squares > of_mean ? static_cast<double>(sum_of_squares - of_mean) : 0;
}

int64_t Durations::stddev_ns() const {
  const double stddev = std::sqrt(squared_deviations(count) / static_cast<double>(count));
  return std::llround(std::min(stddev, static_cast<double>(max_ns)));
}

size_t Histogram::first_count(size_t octave) {
  if (pages_[octave] == 0) {
    counts_.resize(counts_.size() + kSteps);
    pages_[octave] = static_cast<uint8_t>(counts_.size() / kSteps);
  }
  return (pages_[octave] - 1) * kSteps;
}

void Histogram::count_listed() {
  for (const uint16_t place : std::exchange(listed_, {}))
    ++counts_[first_count(place / kSteps) + place % kSteps];
}

void Histogram::add_elsewhere(Place place, size_t& spare_bytes) {
  const bool is_listed = counts_.empty() && listed_.size() < kMostListed;
  whole_ &= spare_bytes >= (is_listed ? sizeof(uint16_t) : kPageBytes);
  if (!whole_) return;
  const size_t counts_before = counts_.size();
  listed_.push_back(static_cast<uint16_t>(place.octave * kSteps + place.step));
  if (!is_listed) count_listed();
  const size_t bytes = (counts_.size() - counts_before) * sizeof(int64_t) + sizeof(uint16_t);
  spare_bytes -= std::min(spare_bytes, bytes);
}

void Histogram::merge(const Histogram& other) {
  whole_ &= other.whole_;
  listed_.insert(listed_.end(), other.listed_.begin(), other.listed_.end());
  if (!counts_.empty() || !other.counts_.empty() || listed_.size() > kMostListed) count_listed();
  for (size_t octave = 0; octave < pages_.size(); ++octave) {
    if (other.pages_[octave] == 0) continue;
    const size_t to = first_count(octave);
    const size_t from = (other.pages_[octave] - 1) * kSteps;
    for (size_t step = 0; step < kSteps; ++step) counts_[to + step] += other.counts_[from + step];
  }
}

std::optional<int64_t> Histogram::percentile_ns(int percent, const Durations& of) const {
  if (!whole_) return std::nullopt;
  int64_t rank = std::max<int64_t>(1, (of.count * percent + 99) / 100);
  if (rank == 1) return of.min_ns;
  if (rank == of.count) return of.max_ns;
  const auto middle_of = [&](size_t octave, size_t step) {
    const uint64_t width = octave == 0 ? 1 : uint64_t{1} << (octave - 1);
    const uint64_t middle = (octave == 0 ? step : (kSteps + step) * width) + width / 2;
    return std::clamp(static_cast<int64_t>(middle), of.min_ns, of.max_ns);
  };
  if (rank <= static_cast<int64_t>(listed_.size())) {
    std::vector<uint16_t> places = listed_;
    std::nth_element(places.begin(), places.begin() + rank - 1, places.end());
    return middle_of(places[rank - 1] / kSteps, places[rank - 1] % kSteps);
  }
  for (size_t octave = 0; octave < pages_.size(); ++octave) {
    for (size_t step = 0; pages_[octave] != 0 && step < kSteps; ++step) {
      if ((rank -= counts_[(pages_[octave] - 1) * kSteps + step]) <= 0)
        return middle_of(octave, step);
    }
  }
  return of.max_ns;
}

}  // namespace igt
