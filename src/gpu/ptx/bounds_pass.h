// Writes a check of bounds and alignment before each access of a kernel. It comes after the other
// passes that add checks, and gives them the kernel's added parameter.
#pragma once

#include "gpu/ptx/checks.h"

namespace igt::ptx {

void add_bounds_checks(Program& program, bool checks_shared, Checks& checks);

}  // namespace igt::ptx
