#include "analysis/diff/estimate.h"

#include <cmath>

namespace igt {
namespace {

constexpr size_t kTimesKept = 2048, kBlocksKept = 256;
constexpr double kTrimmedShare = 0.2;  // at each end

double median_of(std::vector<Estimate>& runs, double Estimate::* member) {
  std::sort(runs.begin(), runs.end(),
            [&](const auto& a, const auto& b) { return a.*member < b.*member; });
  return (runs[(runs.size() - 1) / 2].*member + runs[runs.size() / 2].*member) / 2;
}

}  // namespace

void TimeSample::add(int64_t ns, int64_t warmup) {
  if (count_++ == warmup) {
    kept_.clear();
    counted_ = {};
  }
  counted_.add(ns);
  quickest_ns_ = std::min(quickest_ns_, ns);
  if (kept_.size() < kTimesKept) return kept_.push_back(ns);
  const uint64_t place =
      random_() % static_cast<uint64_t>(count_ > warmup ? count_ - warmup : count_);
  if (place < kTimesKept) kept_[place] = ns;
}

// A trimmed mean, with the error that Tukey and McLaughlin give for it.
Estimate TimeSample::estimate() const {
  std::vector<double> times(kept_.begin(), kept_.end());
  std::sort(times.begin(), times.end());
  const auto count = static_cast<double>(times.size());
  const size_t cut =
      std::min((times.size() - 1) / 2, static_cast<size_t>(std::ceil(kTrimmedShare * count)));
  double inner_sum = 0, sum = 0, squares = 0;
  for (size_t i = cut; i < times.size() - cut; ++i) inner_sum += times[i];
  for (const double time : times) {
    const double held = std::clamp(time, times[cut], times[times.size() - 1 - cut]);
    sum += held;
    squares += held * held;
  }
  const auto inner = static_cast<double>(times.size() - 2 * cut);
  const double deviations = std::max(0.0, squares - sum * sum / count);
  const double error = inner > 1 ? std::sqrt(deviations / (inner * (inner - 1)))
                                 : (times.back() - times.front()) / count / 2;
  return {inner_sum / inner, error, times[times.size() / 10]};
}

Estimate TimeSample::mean(bool is_stall) const {
  const auto real = [](int64_t value) { return static_cast<double>(value); };
  if (is_stall && counted_.count == 1) return {real(quickest_ns_), 0, real(quickest_ns_)};
  const double count = real(counted_.count);
  Estimate all = estimate_from_sums(count, real(counted_.total_ns) / count,
                                    std::sqrt(counted_.squared_deviations(counted_.count) / count),
                                    real(counted_.min_ns), real(counted_.max_ns), is_stall);
  all.quick_ns = estimate().quick_ns;
  return all;
}

double TimeSample::longest_stall_ns() const {
  const auto others = static_cast<double>(counted_.count - 1);
  const auto others_ns = static_cast<double>(counted_.total_ns - counted_.max_ns);
  return static_cast<double>(counted_.max_ns) -
         (others > 0 ? others_ns / others : static_cast<double>(quickest_ns_));
}

void TimeSequence::add(int64_t ns) {
  if (count_ == block_size_ * int64_t{kBlocksKept}) {
    for (size_t i = 0; i < kBlocksKept / 2; ++i) sums_[i] = sums_[2 * i] + sums_[2 * i + 1];
    sums_.resize(kBlocksKept / 2);
    block_size_ *= 2;
  }
  if (count_++ % block_size_ == 0) sums_.push_back(0);
  sums_.back() += static_cast<double>(ns);
}

std::optional<double> TimeSequence::paired_error_ns(const TimeSequence& other) const {
  if (count_ != other.count_ || sums_.size() < 2) return std::nullopt;
  double sum = 0, squares = 0;
  for (size_t i = 0; i < sums_.size(); ++i) {
    const double difference = other.sums_[i] - sums_[i];
    sum += difference;
    squares += difference * difference;
  }
  const auto blocks = static_cast<double>(sums_.size());
  return std::sqrt(std::max(0.0, squares - sum * sum / blocks) * blocks / (blocks - 1));
}

Estimate estimate_from_sums(double count, double mean_ns, double stddev_ns, double min_ns,
                            double max_ns, bool drops_slowest) {
  double deviations = stddev_ns * stddev_ns * count;
  if (drops_slowest && count > 1 && min_ns <= mean_ns && mean_ns < max_ns &&
      max_ns < mean_ns * count) {
    deviations -= (max_ns - mean_ns) * (max_ns - mean_ns) * count / (count - 1);
    mean_ns = (mean_ns * count - max_ns) / (count - 1);
    count -= 1;
  }
  return {mean_ns, std::sqrt(std::max(0.0, deviations)) / count, min_ns > 0 ? min_ns : mean_ns};
}

Estimate pooled(std::vector<Estimate> runs) {
  Estimate all{median_of(runs, &Estimate::typical_ns), median_of(runs, &Estimate::error_ns),
               median_of(runs, &Estimate::quick_ns)};
  for (Estimate& run : runs) run.typical_ns = std::abs(run.typical_ns - all.typical_ns);
  const double between_ns = 1.86 * median_of(runs, &Estimate::typical_ns);  // for a median's error
  all.error_ns = std::max(all.error_ns, between_ns) / std::sqrt(static_cast<double>(runs.size()));
  return all;
}

// A busy machine slows some launches; slower code slows the quickest too.
bool stands_out(const Estimate& before, const Estimate& after, double share) {
  const bool slower = after.typical_ns > before.typical_ns;
  const Estimate& low = slower ? before : after;
  const Estimate& high = slower ? after : before;
  const double errors =
      (high.typical_ns - low.typical_ns) / joint_error(low.error_ns, high.error_ns);
  return errors > 10 || (errors > 2 && high.quick_ns > low.quick_ns * (1 + share / 2));
}

// A rise that n launches carry is about the root of n standard errors. So it takes some 25 slow
// launches to tell a slow tail from a busy machine, or some 5 where they add half to the total.
bool total_stands_out(const Estimate& before, const Estimate& after, double error_ns,
                      double share) {
  const bool slower = after.typical_ns > before.typical_ns;
  const Estimate& low = slower ? before : after;
  const Estimate& high = slower ? after : before;
  const double rise_ns = high.typical_ns - low.typical_ns;
  const bool is_plain =
      rise_ns > low.typical_ns / 2 || high.quick_ns > low.quick_ns * (1 + share / 2);
  return rise_ns > (is_plain ? 2 : 5) * error_ns;
}

}  // namespace igt
