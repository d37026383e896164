// The words that stand for the model's values in reports and exports. Scripts rely on them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "format/rows.h"

namespace igt {

// By value; null for "none".
using Words = std::vector<const char*>;

inline Words words_of(Api /*type*/) {
  Words words;
  for (const ApiTraits& each : kApis) words.push_back(each.word);
  return words;
}
inline Words words_of(WorkKind /*type*/) {
  return {"kernel", "copy", "memset", "migration", "map"};
}
inline Words words_of(Direction /*type*/) {
  return {nullptr, "HtoD", "DtoH", "DtoD", "HtoH", "PtoP"};
}
inline Words words_of(MemoryKind /*type*/) {
  return {nullptr, "pageable", "pinned", "device", "managed"};
}
inline Words words_of(Category /*type*/) {
  return {"other", "launch", "copy", "allocate", "wait", "switch_device", "build"};
}
inline Words words_of(Ending /*type*/) { return {nullptr, "clean", "abrupt", "survived"}; }
inline Words words_of(MemoryAction /*type*/) {
  return {"allocation", "free", "context_end", "process_end"};
}
inline Words words_of(ClockedLaunches::State /*type*/) { return {nullptr, "free", "throttled"}; }
inline Words words_of(HostSample::State /*type*/) { return {"running", "waiting"}; }
inline Words words_of(Frame::Kind /*type*/) { return {"native", "python", "operator"}; }

// Null for "none", and for a value from a later release.
inline const char* word_in(const Words& words, size_t value) {
  return value < words.size() ? words[value] : nullptr;
}

inline std::optional<size_t> place_in(const Words& words, std::string_view word) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] != nullptr && word == words[i]) return i;
  }
  return std::nullopt;
}

template <class Enum>
const char* word_of(Enum value) {
  static const Words words = words_of(Enum());
  return word_in(words, static_cast<size_t>(value));
}

template <class Enum>
std::optional<Enum> parse_word(std::string_view word) {
  const auto place = place_in(words_of(Enum()), word);
  return place ? std::optional(static_cast<Enum>(*place)) : std::nullopt;
}

}  // namespace igt
