#include "model/counters/sampled_device.h"

#include <cmath>

#include "base/clock.h"
#include "format/counter_messages.h"
#include "format/launch_facts.h"

namespace igt {
namespace {

// No sample is longer, so work that starts this much later shares none with what is settled.
constexpr int64_t kNeighbourhoodNs = 2 * kMillisecond;

}  // namespace

SampledDevice::SampledDevice(Recording& recording, Readings& readings, const DevicePlan& plan,
                             std::optional<int64_t> curve_step_ns)
    : readings_(readings),
      plan_(plan),
      window_(2 * plan.recipes.entries().size()),
      curves_(recording, plan, curve_step_ns),
      values_(kLaunchVariables + plan.recipes.counters().size()) {}

void SampledDevice::add(const SampleMessage& sample, const std::vector<double>& counters) {
  has_samples_ = true;
  if (sample.start_ns < window_.newest_ns()) return;
  fill_launch_variables({}, {}, static_cast<double>(sample.duration_ns), 1, values_.data());
  std::copy(counters.begin(), counters.end(), values_.begin() + kLaunchVariables);
  counts_.clear();
  for (const auto& entry : plan_.recipes.entries()) {
    for (const auto* side : {&entry.numerator, &entry.denominator}) {
      const double count = (*side)(values_.data());
      counts_.push_back(std::isfinite(count) && count > 0 ? count : 0);  // idle gives 0/0
    }
  }
  const int64_t end_ns = sample.start_ns + sample.duration_ns;
  window_.add(sample.start_ns, end_ns, sample.busy != 0, counts_.data());
  curves_.add(sample.start_ns, end_ns, sample.busy != 0, counts_);
}

void SampledDevice::add(const Work& work, bool kept) {
  if (!work.timed()) return;
  has_kernels_ |= kept && work.kind == WorkKind::kKernel;
  waiting_.push_back({{work.start_ns, work.start_ns + work.duration_ns, work.name + 1},
                      kept && work.kind == WorkKind::kKernel ? work.name : NameId(),
                      work.scope,
                      work.shape,
                      work.static_shared_bytes,
                      work.registers});
}

void SampledDevice::settle(int64_t until_ns) {
  const auto later = std::partition(waiting_.begin(), waiting_.end(), [&](const Waiting& each) {
    return each.span.start_ns - kNeighbourhoodNs < until_ns;
  });
  std::vector<Span> spans(static_cast<size_t>(later - waiting_.begin()));
  std::transform(waiting_.begin(), later, spans.begin(), [](auto& each) { return each.span; });
  window_.share_out(spans, until_ns,
                    [&](size_t i, const Share& share) { read(waiting_[i], share); });
  const auto settled = [&](const Waiting& each) { return each.span.end_ns <= until_ns; };
  waiting_.erase(std::remove_if(waiting_.begin(), later, settled), later);
}

void SampledDevice::finish() {
  settle(INT64_MAX);
  curves_.store();
}

void SampledDevice::read(const Waiting& work, const Share& share) {
  if (work.kernel == 0) return;
  Reading reading;
  reading.start_ns = work.span.start_ns;
  reading.duration_ns = work.span.end_ns - work.span.start_ns;
  const auto covered_ns = static_cast<double>(share.covered_ns);
  reading.kernel_ns = Real::of(covered_ns);
  reading.launches = Real::of(covered_ns / static_cast<double>(reading.duration_ns));
  reading.kernel = work.kernel;
  reading.scope = work.scope;
  reading.device = plan_.device;
  fill_launch_variables(launch_facts_of(work), plan_.limits, covered_ns, reading.launches.value(),
                        values_.data());
  const int sampled = Reading::kSampled | (share.overlapped ? Reading::kOverlapped : 0) |
                      (share.too_short ? Reading::kTooShort : 0) |
                      (share.below_resolution ? Reading::kBelowResolution : 0);
  const auto& entries = plan_.recipes.entries();
  for (size_t i = 0; i < entries.size(); ++i) {
    const auto side = [&](const RecipeSet::Sum& sum, size_t place) {
      return Real::of(sum.uses_counters() ? share.sums[place] : sum(values_.data()));
    };
    reading.numerator = side(entries[i].numerator, 2 * i);
    reading.denominator = side(entries[i].denominator, 2 * i + 1);
    reading.metric = plan_.ids[i].metric;
    reading.unit = plan_.ids[i].unit;
    reading.flags = static_cast<uint8_t>(
        entries[i].numerator.uses_counters() || share.below_resolution ? sampled : 0);
    readings_.add(reading);
  }
}

}  // namespace igt
