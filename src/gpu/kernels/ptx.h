#pragma once

#include <string_view>

#include "gpu/kernels/kernel.h"

namespace igt {

// What the kernels declare. Registers, stack and spills are settled only when PTX is compiled.
// Throws a DamageError.
ParsedKernels kernels_of_ptx(std::string_view text);

}  // namespace igt
