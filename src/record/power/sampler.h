#pragma once

#include <memory>
#include <thread>

#include "gpu/sensors/sample.h"

namespace igt {

// Reads sensors on a thread of its own, so that a slow output delays no reading, and a driver that
// hangs holds up nothing else.
class Sampler {
 public:
  struct Options {
    int64_t interval_ns = 0;
    std::optional<int64_t> duration_ns;
    bool reads_counters = false;
  };

  struct Batch {
    std::vector<PowerSample> samples;
    std::vector<std::string> warnings;
    bool ended = false;
    std::vector<SensorCounters> counted;  // once it has ended: what each card's counters gained
  };

  // The recording has begun when this returns.
  Sampler(Sensors sensors, const Options& options);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  // Readable when there is something to take.
  int descriptor() const;
  Batch take();

  // Takes a last sample, unless it has ended, and gives all that is left.
  Batch stop();

 private:
  class Work;

  std::shared_ptr<Work> work_;  // shared with a thread that may never end
  std::thread thread_;
};

}  // namespace igt
