#pragma once

#include <string_view>

namespace igt {

// Whether `typed` is `wanted`, but for letter case or a slip of the fingers.
bool looks_like(std::string_view typed, std::string_view wanted);

}  // namespace igt
