#pragma once

#include <cmath>

#include "format/counter_messages.h"
#include "format/launch_facts.h"
#include "format/messages.h"
#include "gpu/metrics/control_range.h"
#include "model/counters/device_plan.h"
#include "model/counters/readings.h"

namespace igt {

struct Measurement : MeasurementMessage {
  std::vector<double> counters;
};

// Puts together the passes that were read from the launches of each kernel and launch shape on one
// device, and lets the result stand for all of its chosen launches.
class ExactLedger {
 public:
  ExactLedger(Readings& readings, const DevicePlan& plan) : readings_(readings), plan_(plan) {}

  void add_launch(const Work& work);
  void add_measurement(const Work& work, const Measurement& measurement);

  enum class Which { kKnownWell, kMeasured, kAll };

  // Makes readings for the launches that have none yet.
  void settle(Which which);

 private:
  struct Mean {
    double sum = 0;
    int64_t count = 0;

    void add(double value);
    double value() const { return count > 0 ? sum / static_cast<double>(count) : NAN; }
  };
  struct Means {
    std::vector<Mean> counters;
    Mean time_ns;
  };
  struct Unread {
    int64_t launches = 0, kernel_ns = 0;
    int64_t start_ns = INT64_MAX, end_ns = 0;
  };
  struct Kernel {
    LaunchFacts launch;
    Means later, first;
    ControlRange work, patched_work;
    std::vector<bool> patched;  // of each counter
    int64_t launches = 0, measured_whole = 0;
    bool known_well = false;
    std::map<uint32_t, Unread> unread;  // by scope
  };

  Kernel& kernel_of(const Work& work);
  std::vector<double> values_of(const Kernel& kernel, const Means& means) const;
  void read(NameId name, const Kernel& kernel);

  Readings& readings_;
  const DevicePlan& plan_;
  std::map<std::pair<uint32_t, Shape>, Kernel> kernels_;
  size_t unread_entries_ = 0;
};

}  // namespace igt
