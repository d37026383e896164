// Programs often put a running number in the name of a range.
#pragma once

#include <string>

namespace igt {

// 'ProfilerStep' of 'ProfilerStep#7', and 'step' of 'step 7'.
inline std::string without_number(const std::string& name) {
  const size_t last = name.find_last_not_of("0123456789");
  if (last == std::string::npos || last + 1 == name.size()) return name;
  return name.substr(0, name.find_last_not_of(" #_-:=", last) + 1);
}

// Only a number after '#' surely counts rounds: 'layer 1' and 'layer 2' are different things.
inline std::string without_serial(const std::string& name) {
  const size_t last = name.find_last_not_of("0123456789");
  const bool has_one = last != std::string::npos && last > 0 && name[last] == '#';
  return has_one ? without_number(name) : name;
}

}  // namespace igt
