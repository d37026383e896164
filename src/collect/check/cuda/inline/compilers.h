// A cubin that is built with line information holds its PTX, and has the same machine code as
// without. So igt asks that of each compiler that the program runs: NVRTC, nvJitLink, the driver's
// linker, and ptxas as XLA spawns it.
#pragma once

namespace igt::mem {

bool wants_ptx();

void* in_place_of_compiler(void* function);

}  // namespace igt::mem
