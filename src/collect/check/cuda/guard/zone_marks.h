#pragma once

#include <functional>
#include <vector>

#include "collect/check/cuda/guard/zone_layout.h"
#include "collect/cuda/driver.h"

namespace igt::mem {

// Marks and checks red zones in one context, on the GPU. It must be current in every call but
// take_damage.
class ZoneMarks {
 public:
  ZoneMarks();

  // Why it cannot work, or success.
  CUresult failure() const { return failure_; }

  // By copying, on igt's own stream, since the GPU may be full of the program's kernels.
  bool mark_now(const std::vector<Zone>& zones) const;

  // A null stream is igt's own.
  bool mark(const std::vector<Zone>& zones, CUstream stream) const {
    return run(zones, nullptr, 0, stream);
  }
  bool check(const std::vector<Zone>& zones, uint32_t launch, CUstream stream) const {
    return run(zones, device_log_, launch, stream);
  }

  // For igt's own stream, and no longer than a second.
  void wait() const;

  // For one thread at a time. Returns how many were overwritten before they could be read.
  uint32_t take_damage(const std::function<void(const Damage&)>& visit);

 private:
  bool run(const std::vector<Zone>& zones, DamageLog* log, uint32_t launch, CUstream stream) const;

  CUresult failure_ = CUDA_SUCCESS;
  CUfunction kernel_ = nullptr;
  CUstream stream_ = nullptr;
  DamageLog* log_ = nullptr;
  DamageLog* device_log_ = nullptr;
  uint32_t taken_ = 0;
};

}  // namespace igt::mem
