#include "analysis/ranks/stragglers.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/saturate.h"

namespace igt {
namespace {

// Over the usual rank, by cause. A host's times scatter more than a device's.
constexpr std::array kLeastExcess{0.05, 0.07};
constexpr double kLeastShare = 0.01;  // of its own time, or it does not matter to the job
constexpr double kLeastNs = 1e6;
constexpr double kSpreads = 6;  // in median deviations: four standard ones

using Measure = std::optional<int64_t> RankStats::*;
using Values = std::vector<std::pair<double, uint32_t>>;

Values sorted_values(const JobStats& job, Measure measure) {
  Values values;
  for (const auto& [number, rank] : job.ranks) {
    const auto& value = rank.*measure;
    if (rank.is_whole && value) values.emplace_back(static_cast<double>(*value), number);
  }
  std::sort(values.begin(), values.end());
  return values;
}

double median_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

// The slowest is left out of what is usual, so that it shows among as few as two.
void add_slow(const JobStats& job, Measure measure, Straggler::Cause cause,
              std::map<uint32_t, Straggler>& found) {
  const Values values = sorted_values(job, measure);
  if (values.size() < 2) return;
  std::vector<double> others;
  for (size_t i = 0; i + 1 < values.size(); ++i) others.push_back(values[i].first);
  const double usual_ns = median_of(others);
  for (double& each : others) each = std::abs(each - usual_ns);
  const double least_ns =
      std::max({kLeastExcess[cause] * usual_ns, kSpreads * median_of(others), kLeastNs});
  for (const auto& [own_ns, number] : values) {
    const RankStats& rank = job.ranks.at(number);
    const auto own_time_ns =
        static_cast<double>(rank.between_collectives_ns.value_or(rank.span_ns));
    if (usual_ns > 0 && own_ns - usual_ns > std::max(least_ns, kLeastShare * own_time_ns))
      found.emplace(number, Straggler{number, cause, (rank.*measure).value_or(0),
                                      saturating_round(usual_ns)});
  }
}

}  // namespace

std::string why_no_verdict(const JobStats& job) {
  if (!job.has_each_once()) return "these are several runs, and not the ranks of one";
  const bool can_compare = sorted_values(job, &RankStats::unhindered_kernel_ns).size() > 1 ||
                           sorted_values(job, &RankStats::between_collectives_ns).size() > 1;
  return can_compare ? "" : "it takes two whole ranks that ran kernels or collectives";
}

std::vector<Straggler> find_stragglers(const JobStats& job) {
  if (!job.has_each_once()) return {};
  std::map<uint32_t, Straggler> found;
  add_slow(job, &RankStats::unhindered_kernel_ns, Straggler::kKernels, found);
  add_slow(job, &RankStats::between_collectives_ns, Straggler::kOutsideCollectives, found);
  std::vector<Straggler> all;
  all.reserve(found.size());
  for (const auto& [number, each] : found) all.push_back(each);
  std::stable_sort(all.begin(), all.end(), [](const Straggler& a, const Straggler& b) {
    return a.own_ns - a.usual_ns > b.own_ns - b.usual_ns;
  });
  return all;
}

}  // namespace igt
