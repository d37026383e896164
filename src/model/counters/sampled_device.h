#pragma once

#include "format/counter_messages.h"
#include "format/messages.h"
#include "model/counters/attribution.h"
#include "model/counters/curves.h"
#include "model/counters/readings.h"

namespace igt {

// Holds a device's samples and its work until both have arrived, and then makes readings of them.
class SampledDevice {
 public:
  SampledDevice(Recording& recording, Readings& readings, const DevicePlan& plan,
                std::optional<int64_t> curve_step_ns);

  // `counters` has a value for each counter of the plan.
  void add(const SampleMessage& sample, const std::vector<double>& counters);

  // Work that is not `kept` gets no readings, and still takes its share of a sample.
  void add(const Work& work, bool kept);

  // Of the work that had ended by then.
  void settle(int64_t until_ns);
  void finish();

  bool lacks_samples() const { return has_kernels_ && !has_samples_; }
  int64_t newest_sample_ns() const { return window_.newest_ns(); }

 private:
  struct Waiting {
    Span span;
    NameId kernel;  // 0 where no reading is wanted
    ScopeId scope;
    Shape shape;
    uint32_t static_shared_bytes;
    uint16_t registers;
  };

  void read(const Waiting& work, const Share& share);

  Readings& readings_;
  const DevicePlan& plan_;
  SampleWindow window_;
  Curves curves_;
  std::vector<Waiting> waiting_;
  std::vector<double> values_, counts_;
  bool has_kernels_ = false, has_samples_ = false;
};

}  // namespace igt
