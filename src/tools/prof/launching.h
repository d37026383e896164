#pragma once

#include "tools/prof/options.h"

namespace igt {

// One 'igt prof': checks the machine, and runs the program as often as the options need. Returns
// igt's exit status.
int launch_and_record(ProfOptions& options);

}  // namespace igt
