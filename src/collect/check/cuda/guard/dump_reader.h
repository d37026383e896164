#pragma once

#include "collect/check/cuda/launches.h"
#include "gpu/binary/core_dump.h"

namespace igt::mem {

// Reports the exception that stopped a kernel, if it is a fault of memory. Returns the error that
// the driver gives for it where it writes no dump.
CUresult report_exception(const DumpedException& exception, Checker& checker, Launches& launches);

}  // namespace igt::mem
