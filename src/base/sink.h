#pragma once

#include <functional>
#include <string_view>

namespace igt {

// Takes output piece by piece.
using Sink = std::function<void(std::string_view)>;

}  // namespace igt
