// What CUDA's calls do to the program's objects.
#pragma once

#include "collect/debug/values.h"
#include "gpu/cuda_functions.h"

namespace igt::debug {

// For a call that has succeeded. It ends what the call freed, and returns what the call made, to be
// added. `began` is the moment of `objects`.
std::optional<ObjectList::Entry> apply(const CudaEffect& effect,
                                       const std::vector<Declaration>& declared,
                                       const void* parameters, uint64_t context, uint64_t began,
                                       ObjectList& objects);

}  // namespace igt::debug
