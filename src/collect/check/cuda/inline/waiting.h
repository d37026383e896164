// The host's side of the check of barriers.
#pragma once

#include "collect/check/cuda/inline/device_tables.h"

namespace igt::mem {

std::string_view barrier_runtime();

// The order::Waits of one context.
class Waiting {
 public:
  // False where there is no room.
  bool serve(ptx::CheckArguments& check, const DeviceLog& log);

 private:
  std::mutex mutex_;
  uint64_t waits_ = 0;
};

}  // namespace igt::mem
