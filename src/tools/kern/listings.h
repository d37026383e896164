#pragma once

#include "tools/kern/options.h"

namespace igt {

// For the kernels that --top keeps. What cannot be listed gets a warning.
void add_listings(Review& review, const KernOptions& options);

}  // namespace igt
