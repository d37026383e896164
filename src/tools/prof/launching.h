#pragma once

#include "tools/prof/options.h"

namespace igt {

// One 'igt prof': runs the program as often as the options need. Returns igt's exit status.
int launch_and_record(const ProfOptions& options);

}  // namespace igt
