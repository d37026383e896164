#pragma once

#include "format/rows.h"
#include "gpu/metrics/formula.h"
#include "gpu/metrics/launch_variables.h"

namespace igt {

// What is being read on one device, with the recording's ids.
struct DevicePlan {
  struct Ids {
    NameId metric;
    uint32_t unit;
  };
  DeviceId device = 0;
  DeviceLimits limits;
  RecipeSet recipes;
  std::vector<Ids> ids;  // of each recipe
};

}  // namespace igt
