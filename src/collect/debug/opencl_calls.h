#pragma once

#include "collect/opencl/dispatch.h"

namespace igt::debug {

// Under 'igt debug', a table that stops around the calls of `traced`. Otherwise `traced` itself.
const cl_icd_dispatch* in_front_of(const cl_icd_dispatch& traced);

}  // namespace igt::debug
