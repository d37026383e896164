#pragma once

#include "analysis/counters/counter_report.h"
#include "base/clock.h"
#include "gpu/metrics/vocabulary.h"
#include "unit/h100.h"
#include "unit/support.h"
#include "unit/trace_builder.h"

namespace igt {

// The trace of one run on an H100 in which counters were read. `work` is what the next launches and
// readings are of.
class CounterTrace : public TraceBuilder {
 public:
  static constexpr int64_t kStartNs = 1000 * kSecond;

  explicit CounterTrace(const std::string& mode) : sampled_(mode == "poll") {
    add<Device>({{1, Api::kCuda, "H100", "", kH100}}, 0);
    add<Run>({{kStartNs, 10 * kSecond, 1, 4000, 0, 1}}, 0);
    add<Fact>({{"mode", mode},
               {"counters.asked", mode},
               {"counters.passes", "1"},
               {"command", std::string("./train\0two words", 17)}},
              0);
    work.shape = {13'200, 1, 1, 256, 1, 1, 0};
    work.registers = 32;
  }

  void launch(int count = 1) {
    for (; count > 0; --count) {
      add<Work>({work});
      work.start_ns += work.duration_ns;
    }
  }

  // Of the next `launches`, with `value` for each.
  Reading reading(const std::string& metric, double value, double launches = 1, int flags = 0) {
    const double ns = launches * static_cast<double>(work.duration_ns);
    const Metric* known = find_metric(metric);
    const double weight = known != nullptr && known->denominator == "ns" ? ns : launches;
    return {work.start_ns,
            static_cast<int64_t>(ns),
            Real::of(value * weight),
            Real::of(weight),
            Real::of(launches),
            Real::of(ns),
            work.name,
            name(metric),
            known != nullptr ? name(std::string(known->unit)) : 0,
            work.scope,
            1,
            static_cast<uint8_t>(flags | (sampled_ ? Reading::kSampled : 0))};
  }

  using Values = std::map<std::string, double>;
  void launch_with(const Values& values, int count = 1, int flags = 0) {
    for (const auto& [metric, value] : values) add<Reading>({reading(metric, value, count, flags)});
    launch(count);
  }

  Work work = kernel_at(kStartNs, 100 * kMicrosecond, name("blur"));

 private:
  bool sampled_;
};

// `values`, and otherwise those of a kernel that fills the device and leaves its units nearly idle.
inline CounterTrace::Values with_idle_units(CounterTrace::Values values) {
  for (const char* unit :
       {"issue", "tensor", "fp32", "fp64", "integer", "sfu", "l1", "l2", "dram", "tex"}) {
    values.emplace(unit + std::string("_utilization"), 5);
  }
  values.emplace("sm_utilization", 95);
  return values;
}

inline KernelProfile profile_of(const Summary& summary) { return kernel_profiles(summary).at(0); }

}  // namespace igt
