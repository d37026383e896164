#pragma once

#include "collect/runtime/stream.h"

namespace igt {

// In a parallel job: tells the recorder this process's rank, and from then on records MPI's
// collectives as ranges. Call it before the first work is recorded.
void follow_rank(Stream& stream);

}  // namespace igt
