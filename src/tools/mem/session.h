#pragma once

#include "tools/mem/options.h"

namespace igt {

// One 'igt mem': runs the program and reports. Returns igt's exit status.
int run_mem_session(const MemOptions& options);

}  // namespace igt
