// What the driver says of a kernel that is being launched.
#pragma once

#include <optional>
#include <vector>
#include "collect/cuda/driver.h"

namespace igt {

// A launch takes a library's kernel in place of a function too. This loads that, and gives its
// function in the current context. Null where the handle is neither.
CUfunction function_to_launch(CUfunction handle);

struct KernelParameter {
  size_t offset, bytes;
};

// Nothing where the driver is too old to say.
std::optional<std::vector<KernelParameter>> parameters_of(CUfunction function);

}  // namespace igt
