#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/unicode.h"

namespace igt {

// In quotes where it needs them.
inline std::string csv_quoted(std::string text) {
  if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

// Text that a spreadsheet would run as a formula gets a leading quote. So does text that has one,
// so that taking one off always gives the text back.
inline std::string csv_text(std::string_view given) {
  std::string text = valid_utf8(given);
  std::replace(text.begin(), text.end(), '\0', ' ');
  if (text.find_first_of("=+-@\t\r'") == 0) text.insert(0, "'");
  return csv_quoted(std::move(text));
}

}  // namespace igt
