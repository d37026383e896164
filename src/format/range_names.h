// Programs often put a running number in the name of a range.
#pragma once

#include <fnmatch.h>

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

// Whether that is what a user means by a range: its name or a glob, with or without "domain:", or
// its name less a running number.
inline bool names_range(const std::string& pattern, const std::string& domain,
                        const std::string& name) {
  constexpr size_t kLongestMatched = 4096;
  const auto fits = [&](const std::string& text) {
    return text == pattern ||
           (text.size() <= kLongestMatched && fnmatch(pattern.c_str(), text.c_str(), 0) == 0);
  };
  return fits(name) || without_number(name) == pattern ||
         (!domain.empty() && fits(domain + ":" + name));
}

}  // namespace igt
