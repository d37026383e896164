// Marks the global memory that a kernel writes, and reports reads of what is not marked: see
// ShadowDirectory. All blocks do both.
#pragma once

#include "gpu/ptx/checks.h"

namespace igt::ptx {

void add_shadowing(Program& program, Checks& checks);

}  // namespace igt::ptx
