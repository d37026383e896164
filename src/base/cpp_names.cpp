#include "base/cpp_names.h"

#include "base/strings.h"

namespace igt {

std::string short_function_name(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string kept;
  name = name.substr(0, name.find('@'));  // the symbol's version
  for (int depth = 0; !name.empty(); name.remove_prefix(1)) {
    if (starts_with(name, kAnonymous) && name.size() > kAnonymous.size())
      name.remove_prefix(kAnonymous.size());
    if (depth == 0 && ends_with(kept, "operator")) {
      const size_t length = starts_with(name, "()") ? 2 : name.find_first_of("( ", 1);
      return kept.append(name.substr(0, length));
    }
    const char c = name.front();
    if (c == '<' || c == '(' || c == '[') {
      ++depth;
    } else if (c == '>' || c == ')' || c == ']') {
      depth = std::max(depth - 1, 0);
    } else if (depth == 0 && starts_with(name, " const")) {
      name.remove_prefix(5);
    } else if (depth == 0 && c == ' ' && !starts_with(name, " [") && !starts_with(name, " &")) {
      kept.clear();  // that was the result
    } else if (depth == 0 && c != ' ' && c != '&') {
      kept += c;
    }
  }
  return kept;
}

std::string plain_name(std::string name) {
  // The second is how nsys writes the first.
  for (const std::string_view anonymous : {"(anonymous namespace)::", "<unnamed>::"}) {
    if (const size_t at = name.rfind(anonymous, name.find('<')); at != std::string::npos)
      name.erase(0, at + anonymous.size());
  }
  name.resize(std::min(name.find_first_of("<("), name.size()));
  return name.substr(name.find_last_of(": ") + 1);
}

}  // namespace igt
