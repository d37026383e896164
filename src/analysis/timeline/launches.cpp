#include "analysis/timeline/launches.h"

#include <cmath>

namespace igt {
namespace {

constexpr size_t kTrendBins = 300, kHistogramBins = 40;
constexpr uint64_t kWarp = 32, kLargestBlock = 1024;

struct Gathered {
  LodNode all;
  std::vector<LodNode> bins;
  std::vector<int64_t> histogram;
  double log_of_lowest = 0, log_of_highest = 0;
};

size_t bin_of(double value, double lowest, double highest, size_t bins) {
  const double share = highest > lowest ? (value - lowest) / (highest - lowest) : 0;
  return std::min(bins - 1, static_cast<size_t>(share * static_cast<double>(bins)));
}

void add_launch(Gathered& kernel, const LodNode& launch) {
  const LodNode& all = kernel.all;
  if (all.count <= static_cast<int64_t>(kTrendBins)) {
    kernel.bins.push_back(launch);
  } else {
    kernel.bins.resize(kTrendBins);
    kernel
        .bins[bin_of(static_cast<double>(launch.start_ns - all.start_ns), 0,
                     static_cast<double>(all.end_ns - all.start_ns), kTrendBins)]
        .merge(launch);
  }
  kernel.histogram.resize(all.top.value > all.lowest ? kHistogramBins : 1);
  ++kernel.histogram[bin_of(std::log1p(launch.sum), kernel.log_of_lowest, kernel.log_of_highest,
                            kernel.histogram.size())];
}

}  // namespace

std::map<std::string, LaunchSeries> launch_series(const TimelineIndex& index,
                                                  const Catalog& catalog,
                                                  const std::set<std::string>& kernels) {
  std::map<std::string, Gathered> gathered;
  std::vector<Gathered*> by_id(index.names.size());  // several symbols can read alike
  NameSieve sieve;
  for (uint32_t id = 0; id < by_id.size(); ++id) {
    if (index.names[id].events == 0 || kernels.count(catalog.name(id)) == 0) continue;
    by_id[id] = &gathered[catalog.name(id)];
    add_name(sieve, id);
  }
  const auto for_each_launch = [&](auto visit) {
    for (uint32_t lane = 0; lane < index.lanes.size(); ++lane) {
      if (index.lanes[lane].key.kind != LaneKind::kKernel) continue;
      LaneCursor cursor(index.lanes[lane].entries, {}, sieve);
      while (const Datum* entry = cursor.next()) {
        if (Gathered* kernel = by_id[entry->name]) visit(*kernel, LodNode::of(*entry, lane));
      }
    }
  };
  for_each_launch([](Gathered& kernel, const LodNode& launch) { kernel.all.merge(launch); });
  for (auto& [name, kernel] : gathered) {
    kernel.log_of_lowest = std::log1p(kernel.all.lowest);
    kernel.log_of_highest = std::log1p(kernel.all.top.value);
  }
  for_each_launch(add_launch);

  std::map<std::string, LaunchSeries> series;
  for (auto& [name, kernel] : gathered) {
    if (kernel.all.count == 0) continue;
    LaunchSeries& own = series[name] = {{},
                                        std::move(kernel.histogram),
                                        index.kernels[kernel.all.top.name].value_or(KernelFacts()),
                                        std::llround(kernel.all.lowest),
                                        kernel.all.top.duration_ns};
    own.trend = std::move(kernel.bins);
    const auto is_empty = [](const LodNode& bin) { return bin.count == 0; };
    own.trend.erase(std::remove_if(own.trend.begin(), own.trend.end(), is_empty), own.trend.end());
    std::sort(own.trend.begin(), own.trend.end(),
              [](const LodNode& a, const LodNode& b) { return a.start_ns < b.start_ns; });
  }
  return series;
}

Value occupancy_curve(const KernelFacts& kernel) {
  BlockNeeds needs = kernel.needs;
  const auto own = occupancy_of(kernel.limits, needs);
  if (!own) return {};
  Object curve{
      {"threads", needs.threads}, {"percent", own->percent}, {"limit", name_of(own->limit)}};
  Array points;
  for (needs.threads = kWarp; needs.threads <= kLargestBlock; needs.threads += kWarp) {
    if (const auto each = occupancy_of(kernel.limits, needs))
      points.emplace_back(Array{needs.threads, each->percent});
  }
  curve.emplace_back("points", std::move(points));
  return curve;
}

}  // namespace igt
