#pragma once

#include "tools/kern/options.h"

namespace igt {

// Returns the exit status.
int run_kern_session(KernOptions options);

}  // namespace igt
