// PyTorch runs the backward pass on threads of its own, while the program's thread waits.
#pragma once

#include "base/strings.h"

namespace igt {

inline bool is_autograd_thread_name(std::string_view name) {
  return starts_with(name, "pt_autograd_");
}

// Other tools' traces have no names of threads, so there the outermost range tells.
inline bool is_autograd_range_name(std::string_view name) {
  return contains(name, "autograd::") || contains(name, "Backward");
}

}  // namespace igt
