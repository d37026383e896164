#pragma once

#include <optional>
#include <string>

namespace igt {

// Nothing where the symbol is not a C++ one, or is beyond reason.
std::optional<std::string> demangle(const std::string& symbol);

inline std::string readable_name(const std::string& symbol) {
  return demangle(symbol).value_or(symbol);
}

}  // namespace igt
