// What starts the backends in a process that was running before igt came.
#pragma once

#include "collect/runtime/stream.h"

namespace igt {

// Each does nothing where the process has not loaded that API. The gate is shut meanwhile.
void attach_cuda(Stream& stream, const std::string& cupti);
void attach_opencl(Stream& stream);

}  // namespace igt
