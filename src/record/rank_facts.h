#pragma once

#include "model/recording.h"

namespace igt {

// Where igt itself is a rank of a job: which, and what a reader needs to align its clock with
// others.
void state_rank(Recording& recording);

}  // namespace igt
