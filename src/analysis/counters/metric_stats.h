// What counters said of kernels and ranges, in a form that adds up across runs and files.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "format/rows.h"

namespace igt {

struct MetricSum {
  double numerator = 0, denominator = 0;
  double launches = 0, kernel_ns = 0;  // that have a value
  double overlapped_ns = 0, too_short_ns = 0, below_resolution_ns = 0, different_ns = 0;
  double missing_launches = 0;

  bool is_below_resolution() const { return below_resolution_ns * 2 > kernel_ns; }
  void merge(const MetricSum& other);
};

struct MetricStats {
  std::string unit;
  MetricSum exact, sampled;

  void add(const Reading& reading);
  void merge(const MetricStats& other);
};

using Metrics = std::map<std::string, MetricStats>;

void merge(Metrics& into, const Metrics& from);

// The sampled stretch in which a kernel's launches took longest.
struct SlowStretch {
  double launch_ns = 0;
  int64_t start_ns = 0, end_ns = 0;           // from the start of the run
  int64_t first_ns = INT64_MAX, last_ns = 0;  // of all its sampled launches

  void merge(const SlowStretch& other);
};

struct SourcePlace {
  std::string file;  // empty where the offset is all that is known
  uint32_t line = 0;
  uint64_t offset = 0;

  bool operator<(const SourcePlace& other) const {
    return std::tie(file, line, offset) < std::tie(other.file, other.line, other.offset);
  }
};

using StallCounts = std::map<std::string, int64_t>;  // samples, by reason

struct KernelCounters {
  Metrics metrics;
  SlowStretch slow_stretch;
  std::map<SourcePlace, StallCounts> stalls;

  void merge(const KernelCounters& other);
};

enum class Method { kExact, kSampled, kEstimated };

struct MetricValue {
  double value = 0;
  std::string unit;
  Method method = Method::kExact;
  std::string because;  // why it is only estimated
  double launches = 0;
};

// The sampled L2 hit rate takes each piece that is fetched ahead for a miss, which happens to
// scattered reads. True where that may have cost it more than five points; it is then not shown.
bool is_misread(const std::string& name, const Metrics& metrics);

// Of a kernel: a count is the mean of a launch. Nothing where there is no value.
std::optional<MetricValue> kernel_value(const MetricStats& stats);

// Whether it is a rate or a share, which means something at any moment.
bool has_curve(const std::string& name);

// Of the kernels launched in a range: a count is the mean of one of the range's `calls`.
std::optional<MetricValue> range_value(const std::string& name, const MetricStats& stats,
                                       int64_t calls, int64_t kernel_ns);

}  // namespace igt
