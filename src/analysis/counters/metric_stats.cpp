#include "analysis/counters/metric_stats.h"

#include <algorithm>
#include <utility>

#include "base/clock.h"
#include "base/saturate.h"
#include "base/strings.h"
#include "gpu/metrics/launch_variables.h"
#include "gpu/metrics/vocabulary.h"

namespace igt {
namespace {

// A value is an estimate where more than this share of what it comes from is doubtful.
constexpr double kDoubtfulShare = 0.25;
constexpr double kMissingShare = 0.1;

// The samples at the ends of a range this long matter little.
constexpr double kLongRangeNs = 200 * kMicrosecond;

const MetricSum& best_sum(const MetricStats& stats) {
  return stats.exact.denominator > 0 ? stats.exact : stats.sampled;
}

const char* doubt_of(const MetricSum& sum, bool sampled) {
  const double limit_ns = kDoubtfulShare * sum.kernel_ns;
  if (sum.overlapped_ns > limit_ns) return "other work ran at the same time";
  if (sum.too_short_ns > limit_ns) return "too short for the sampling interval";
  if (sum.different_ns > limit_ns) return "its launches did different work";
  if (sampled && sum.launches < 0.9) return "only part of one launch was sampled";
  if (sum.missing_launches > kMissingShare * sum.launches) {
    return "some of its launches could not be measured";
  }
  return "";
}

std::optional<MetricValue> value_of(const MetricStats& stats, const MetricSum& sum, bool sampled) {
  if (sum.denominator <= 0) return std::nullopt;
  const std::string because = doubt_of(sum, sampled);
  const Method sure = sampled ? Method::kSampled : Method::kExact;
  const double value = sum.numerator / sum.denominator;
  // Dividing samples, and the sampler's own traffic, can take a share a little past the whole.
  return MetricValue{sampled && stats.unit == "%" ? std::min(value, 100.0) : value, stats.unit,
                     because.empty() ? sure : Method::kEstimated, because, sum.launches};
}

enum class Across { kQuotient, kTotal, kMeaningless };

// What a metric of kernels becomes across several.
Across across_kernels(const std::string& name) {
  if (const Metric* metric = find_metric(name)) {
    if (metric->name == "waves" || metric->name == "theoretical_occupancy")
      return Across::kMeaningless;
    return metric->denominator == "launches" ? Across::kTotal : Across::kQuotient;
  }
  if (adds_up(name)) return Across::kTotal;
  const bool single = launch_variable(name) || is_extreme(name);
  return single ? Across::kMeaningless : Across::kQuotient;
}

}  // namespace

void MetricSum::merge(const MetricSum& other) {
  for (const auto member :
       {&MetricSum::numerator, &MetricSum::denominator, &MetricSum::launches, &MetricSum::kernel_ns,
        &MetricSum::overlapped_ns, &MetricSum::too_short_ns, &MetricSum::below_resolution_ns,
        &MetricSum::different_ns, &MetricSum::missing_launches}) {
    this->*member += other.*member;
  }
}

void MetricStats::add(const Reading& reading) {
  const auto has = [&](Reading::Flag flag) { return (reading.flags & flag) != 0; };
  MetricSum& sum = has(Reading::kSampled) ? sampled : exact;
  if (has(Reading::kMissing)) {
    sum.missing_launches += reading.launches.value();
    return;
  }
  const double ns = reading.kernel_ns.value();
  sum.merge({reading.numerator.value(), reading.denominator.value(), reading.launches.value(), ns,
             has(Reading::kOverlapped) ? ns : 0, has(Reading::kTooShort) ? ns : 0,
             has(Reading::kBelowResolution) ? ns : 0, has(Reading::kDifferentWork) ? ns : 0, 0});
}

void MetricStats::merge(const MetricStats& other) {
  if (unit.empty()) unit = other.unit;
  exact.merge(other.exact);
  sampled.merge(other.sampled);
}

void merge(Metrics& into, const Metrics& from) {
  for (const auto& [name, stats] : from) into[name].merge(stats);
}

void SlowStretch::merge(const SlowStretch& other) {
  if (other.launch_ns > launch_ns) {
    std::tie(launch_ns, start_ns, end_ns) = std::tie(other.launch_ns, other.start_ns, other.end_ns);
  }
  first_ns = std::min(first_ns, other.first_ns);
  last_ns = std::max(last_ns, other.last_ns);
}

void KernelCounters::merge(const KernelCounters& other) {
  // One run's good samples are not spoilt by those of a run that sampled too coarsely.
  const auto doubt = [](const MetricSum& sum) {
    return sum.denominator <= 0 ? 3 : sum.is_below_resolution() ? 2 : *doubt_of(sum, true) != '\0';
  };
  for (auto [name, theirs] : other.metrics) {
    MetricStats& ours = metrics[name];
    if (doubt(theirs.sampled) < doubt(ours.sampled))
      ours.sampled = std::exchange(theirs.sampled, {});
    if (doubt(theirs.sampled) > doubt(ours.sampled)) theirs.sampled = {};
    ours.merge(theirs);
  }
  slow_stretch.merge(other.slow_stretch);
  for (const auto& [place, counts] : other.stalls) {
    for (const auto& [reason, samples] : counts) add_to(stalls[place][reason], samples);
  }
}

bool is_misread(const std::string& name, const Metrics& metrics) {
  if (name != "l2_hit_rate") return false;
  const auto sampled = [&](const char* metric) {
    const auto found = metrics.find(metric);
    return found != metrics.end() && found->second.exact.denominator == 0 ? found->second.sampled
                                                                          : MetricSum();
  };
  const MetricSum requests = sampled("l2_sectors_per_request");
  const double lookups = sampled("l2_hit_rate").denominator;
  if (lookups <= 0 || requests.denominator <= 0) return false;
  // Device memory is read in pairs of pieces, so at most half of them are fetched ahead.
  const double scattered = std::clamp(2 - requests.numerator / requests.denominator, 0.0, 1.0);
  const double fetched_ahead = scattered * sampled("dram_read_bytes").numerator / 32 / 2;
  return fetched_ahead > 0.05 * lookups;
}

std::optional<MetricValue> kernel_value(const MetricStats& stats) {
  const MetricSum& sum = best_sum(stats);
  if (sum.is_below_resolution()) return std::nullopt;
  return value_of(stats, sum, &sum == &stats.sampled);
}

bool has_curve(const std::string& name) { return across_kernels(name) == Across::kQuotient; }

std::optional<MetricValue> range_value(const std::string& name, const MetricStats& stats,
                                       int64_t calls, int64_t kernel_ns) {
  const Across across = across_kernels(name);
  const bool sampled = &best_sum(stats) == &stats.sampled;
  MetricSum sum = best_sum(stats);
  if (across == Across::kMeaningless || calls == 0 || sum.kernel_ns <= 0) return std::nullopt;
  const double ns_of_a_call = static_cast<double>(kernel_ns) / static_cast<double>(calls);
  if (ns_of_a_call >= kLongRangeNs) sum.too_short_ns = 0;
  auto value = value_of(stats, sum, sampled);
  if (!value) return std::nullopt;
  if (across == Across::kTotal) value->value = sum.numerator / sum.kernel_ns * ns_of_a_call;
  // PM sampling may cover any of a range's calls. One of its kernels cannot stand for another,
  // though.
  const double needed_ns = sampled ? ns_of_a_call : static_cast<double>(kernel_ns);
  if (value->because.empty() && sum.kernel_ns < (1 - kMissingShare) * needed_ns) {
    value->method = Method::kEstimated;
    value->because = "only some of its kernels were measured";
  }
  return value;
}

}  // namespace igt
