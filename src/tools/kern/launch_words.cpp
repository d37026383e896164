#include "tools/kern/launch_words.h"

#include <cctype>

#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"
#include "cli/options/command_line.h"

namespace igt {

Dims parse_dims(const std::string& text) {
  std::string list(trim(text));
  if (starts_with(list, "(") && ends_with(list, ")")) list = list.substr(1, list.size() - 2);
  std::replace_if(list.begin(), list.end(), [](char c) { return c == 'x' || c == 'X'; }, ',');
  const std::vector<std::string> parts = split(list, ',');
  // 1,024 is not 1 by 24, and 0x100 is not 0 by 100.
  const auto is_padded = [](const std::string& part) {
    return trim(part).size() > 1 && trim(part)[0] == '0';
  };
  Dims dims{1, 1, 1};
  if (parts.empty() || parts.size() > dims.size() || ends_with(list, ",") ||
      starts_with(text, "0x") || std::any_of(parts.begin(), parts.end(), is_padded)) {
    throw Error("'" + text + "' is not one to three sizes", "Write it like 1024, 16,16 or 8x8x4.");
  }
  for (size_t i = 0; i < parts.size(); ++i)
    dims.at(i) = static_cast<uint32_t>(parse_integer(parts[i], 0, UINT32_MAX));
  return dims;
}

uint64_t parse_shared_bytes(const std::string& text) {
  const int64_t bytes = parse_bytes(text);
  if (contains(text, ".") && std::isdigit(static_cast<unsigned char>(trim(text).back())) != 0) {
    throw Error("'" + text + "' is not a whole number of bytes", "Write it like 4096 or 4K.");
  }
  return static_cast<uint64_t>(bytes);
}

void add_targets(const std::string& text, std::vector<Target>& targets) {
  constexpr size_t kMostTargets = 64;
  for (const std::string& word : text.empty() ? std::vector{text} : split(text, ',')) {
    const auto target = parse_target(word);
    if (!target) {
      throw Error("'" + word + "' is not an architecture, or a GPU that igt knows",
                  "Write it like sm_90, 8.6, gfx90a, h100 or orin.");
    }
    if (std::find(targets.begin(), targets.end(), *target) == targets.end())
      targets.push_back(*target);
    if (targets.size() > kMostTargets) throw Error("there are over 64 architectures");
  }
}

}  // namespace igt
