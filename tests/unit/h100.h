#pragma once

#include "gpu/device/occupancy.h"

namespace igt {

constexpr DeviceLimits kH100{132, 64, 32, 65'536, 233'472, 1024};

}  // namespace igt
