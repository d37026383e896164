#pragma once

#include "collect/runtime/stream.h"

namespace igt {

// Under --ops, records each tensor of PyTorch's caching allocator, once that is loaded.
void follow_tensors(Stream& stream);

}  // namespace igt
