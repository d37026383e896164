#pragma once

#include <functional>

#include "gpu/metrics/nvidia/counter_config.h"

namespace igt {

// CUPTI's periodic sampling of one device. It holds that device's counters for as long as it
// lives. One thread at a time may use it, and each call throws where CUPTI refuses.
class PmSampler {
 public:
  PmSampler(const ProfilerApi& api, uint32_t ordinal, const std::string& chip,
            CounterConfig& config, int64_t interval_ns);

  void start();
  void stop();

  // Visits the samples taken since the last call, of which there should be at most `expected`:
  // CUPTI drops the rest, and the result is then false. After a throw the sampler is of no use.
  using Visit = std::function<void(int64_t start_ns, int64_t end_ns, const std::vector<double>&)>;
  bool read(size_t expected, const Visit& visit);

 private:
  void prepare_image(size_t samples);

  const ProfilerApi api_;
  CounterConfig& config_;
  std::shared_ptr<CUpti_PmSampling_Object> object_;
  std::unique_ptr<uint8_t[]> image_;
  size_t image_bytes_ = 0, allocated_bytes_ = 0;
};

}  // namespace igt
