// NVIDIA's chips, through CUPTI. Each function throws an Error that names the cause and the fix.
#pragma once

#include <memory>

#include "base/error.h"
#include "base/library.h"
#include "gpu/metrics/chip.h"

namespace igt {

// The counters exist, and something else is using them.
class CountersInUse : public Error {
 public:
  using Error::Error;
};

// These two need no GPU.
std::vector<std::string> nvidia_chip_names(const Library& cupti);
std::unique_ptr<Chip> open_nvidia_chip(const Library& cupti, const std::string& name);

// The chip of a CUDA device whose counters this process may read. The driver must have started.
std::string readable_chip_of(const Library& cupti, int ordinal);

}  // namespace igt
