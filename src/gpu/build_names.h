// Two builds of a kernel may share a name, as an autotuner's do. The recorder numbers the later
// ones.
#pragma once

#include <string>
#include <string_view>

namespace igt {

constexpr std::string_view kBuildMark = " [build ";

inline std::string name_of_build(const std::string& kernel, size_t number) {
  return kernel + std::string(kBuildMark) + std::to_string(number) + "]";
}

// The name that the program knows it by.
inline std::string without_build(const std::string& name) {
  return name.substr(0, name.rfind(kBuildMark));
}

}  // namespace igt
