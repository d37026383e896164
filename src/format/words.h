// From the values of stored enums to their words, and back.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "format/rows.h"

namespace igt {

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
