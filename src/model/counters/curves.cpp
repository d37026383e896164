#include "model/counters/curves.h"

#include "base/clock.h"
#include "format/validate.h"

namespace igt {
namespace {

constexpr int64_t kPointsAtEachStep = 2048;
constexpr int64_t kCoarsestStepNs = kMillisecond;
constexpr int64_t kIdleStepNs = kMillisecond;

// Five digits are more than a sample is good for, and the rest would not compress.
Real rounded(double value) {
  constexpr uint64_t kDropped = uint64_t{1} << 36;
  return Real((static_cast<uint64_t>(Real::of(value)) + kDropped / 2) & ~(kDropped - 1));
}

}  // namespace

Curves::Curves(Recording& recording, const DevicePlan& plan, std::optional<int64_t> step_ns)
    : recording_(recording), plan_(plan), chosen_step_ns_(step_ns) {
  const auto& entries = plan.recipes.entries();
  for (size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].numerator.uses_counters() &&
        entries[i].recipe.denominator.text() != "launches") {
      drawn_.push_back(i);
    }
  }
  sums_.resize(2 * entries.size());
}

void Curves::add(int64_t start_ns, int64_t end_ns, bool busy, const std::vector<double>& counts) {
  const int64_t sample_ns = end_ns - start_ns;
  const int64_t doublings = std::min<int64_t>(points_ / kPointsAtEachStep, 10);
  const int64_t step_ns = chosen_step_ns_.value_or(
      std::min(std::min(sample_ns, kCoarsestStepNs) << doublings, kCoarsestStepNs));
  // A short step shows where idle time begins and ends. A long one, or one that has grown, goes on
  // across short gaps.
  const bool shows_gap =
      chosen_step_ns_ ? step_ns < kIdleStepNs : doublings == 0 || end_ns_ - start_ns_ >= step_ns;
  if (start_ns != end_ns_ || (busy != busy_ && shows_gap)) store();
  if (start_ns_ == end_ns_) start_ns_ = start_ns;
  end_ns_ = end_ns;
  busy_ |= busy;
  for (size_t i = 0; i < sums_.size(); ++i) sums_[i] += counts[i];
  if (end_ns_ - start_ns_ + sample_ns / 2 >= std::max(step_ns, busy_ ? 0 : kIdleStepNs)) store();
}

void Curves::store() {
  if (start_ns_ == end_ns_) return;
  for (const size_t i : drawn_) {
    // With no kernel, a hit rate would be that of the sampler's own traffic.
    const bool over_time = !plan_.recipes.entries()[i].denominator.uses_counters();
    if (sums_[2 * i + 1] <= 0 || (!busy_ && !over_time)) continue;
    const double value = sums_[2 * i] / sums_[2 * i + 1];
    const bool share = plan_.recipes.entries()[i].recipe.unit == "%";
    const CurvePoint point{
        start_ns_,           end_ns_ - start_ns_, rounded(share ? std::min(value, 100.0) : value),
        plan_.ids[i].metric, plan_.ids[i].unit,   plan_.device};
    if (is_valid(point)) recording_.add(point);
  }
  ++points_;
  start_ns_ = end_ns_;
  busy_ = false;
  std::fill(sums_.begin(), sums_.end(), 0);
}

}  // namespace igt
