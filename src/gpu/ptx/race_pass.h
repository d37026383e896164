// Has the threads of some blocks tell of each access and each synchronisation: see watch_layout.h.
// The other blocks pay one branch for every few.
#pragma once

#include "gpu/ptx/checks.h"

namespace igt::ptx {

struct WatchOptions {
  bool finds_races, finds_unwritten, checks_shared;
};

void add_watching(Program& program, WatchOptions options, Checks& checks);

}  // namespace igt::ptx
