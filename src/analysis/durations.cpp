#include "analysis/durations.h"

#include <cmath>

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

void Histogram::merge(const Histogram& other) {
  whole_ &= other.whole_;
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
  for (size_t octave = 0; octave < pages_.size(); ++octave) {
    for (size_t step = 0; pages_[octave] != 0 && step < kSteps; ++step) {
      if ((rank -= counts_[(pages_[octave] - 1) * kSteps + step]) > 0) continue;
      const uint64_t width = octave == 0 ? 1 : uint64_t{1} << (octave - 1);
      const uint64_t middle = (octave == 0 ? step : (kSteps + step) * width) + width / 2;
      return std::clamp(static_cast<int64_t>(middle), of.min_ns, of.max_ns);
    }
  }
  return of.max_ns;
}

}  // namespace igt
