// Checks that the threads which a barrier or a warp's operation names all come: see watch_layout.h.
// A kernel in which they must is left as it is.
#pragma once

#include "gpu/ptx/checks.h"

namespace igt::ptx {

void add_barrier_checks(Program& program, Checks& checks);

}  // namespace igt::ptx
