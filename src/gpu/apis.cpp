#include "gpu/apis.h"

#include "base/strings.h"

namespace igt {

std::vector<const ApiTraits*> collected_apis() {
  std::vector<const ApiTraits*> apis;
  for (const ApiTraits& each : kApis) {
    if (each.library != nullptr) apis.push_back(&each);
  }
  return apis;
}

std::string api_titles(std::string_view conjunction) {
  const auto apis = collected_apis();
  std::string text;
  for (const ApiTraits* each : apis) {
    if (!text.empty()) text += each == apis.back() ? " " + std::string(conjunction) + " " : ", ";
    text += each->title;
  }
  return text;
}

ApiFunction api_function(std::string_view name) {
  for (const ApiTraits& each : kApis) {
    for (size_t i = 0; i < each.interfaces.size(); ++i) {
      const std::string_view prefix = each.interfaces[i].prefix;
      if (prefix.empty() || !starts_with(name, prefix)) continue;
      const std::string_view verb = name.substr(prefix.size());
      if (!verb.empty() && verb[0] >= 'A' && verb[0] <= 'Z') return {each.api, i, verb};
    }
  }
  return {};
}

}  // namespace igt
