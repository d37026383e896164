#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace igt {

// Whether `typed` is `wanted`, but for letter case or a slip of the fingers.
bool looks_like(std::string_view typed, std::string_view wanted);

// The one of `names` that takes the fewest such slips. One that holds `typed` whole comes first.
std::string nearest(std::string_view typed, const std::vector<std::string>& names);

}  // namespace igt
