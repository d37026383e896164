#include "format/call_names.h"

#include <fnmatch.h>

#include "base/strings.h"

namespace igt {
namespace {

constexpr size_t kLongestName = 128;

// The first match counts.
constexpr std::pair<const char*, Category> kCategories[] = {
    {"Launch* GraphLaunch *LaunchKernel", Category::kLaunch},
    {"Memcpy* Memset* Mem*Prefetch*", Category::kCopy},
    {"Malloc* Free* MemAlloc* MemFree* MemCreate MemRelease MemMap MemUnmap *HostAlloc HostMalloc "
     "HostFree *HostRegister *HostUnregister *ArrayCreate Array3DCreate *ArrayDestroy",
     Category::kAllocate},
    {"*Synchronize StreamWait* *CtxWaitEvent", Category::kWait},
    {"SetDevice CtxSetCurrent", Category::kSwitchDevice},
    {"ModuleLoad* LibraryLoad* LinkAdd* LinkComplete", Category::kBuild},
};

}  // namespace

std::string_view plain_function_name(std::string_view name) {
  return api_of_function(name) != Api::kNone ? name.substr(0, name.find('_')) : name;
}

std::string_view verb_of_function(std::string_view name) {
  for (const std::string_view prefix : {"cuda", "cu", "hip"}) {
    const std::string_view verb = name.substr(std::min(prefix.size(), name.size()));
    if (starts_with(name, prefix) && !verb.empty() && verb[0] >= 'A' && verb[0] <= 'Z') return verb;
  }
  return {};
}

Api api_of_function(std::string_view name) {
  if (verb_of_function(name).empty()) return Api::kNone;
  return name[0] == 'h' ? Api::kHip : Api::kCuda;
}

bool matches_any(std::string_view patterns, std::string_view text) {
  const std::string whole(text.substr(0, kLongestName));
  const auto each = split(patterns, ' ');
  return std::any_of(each.begin(), each.end(), [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), whole.c_str(), 0) == 0;
  });
}

Category category_of_function(std::string_view name) {
  for (const auto& [patterns, category] : kCategories) {
    if (matches_any(patterns, verb_of_function(name))) return category;
  }
  return Category::kOther;
}

}  // namespace igt
