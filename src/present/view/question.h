#pragma once

#include <charconv>
#include <map>
#include <string>

#include "base/error.h"

namespace igt {

// What the page asks. The routes are the page's own, and viewer/src/data/protocol.ts has the
// answers.
struct Question {
  std::string route;
  std::map<std::string, std::string> parameters = {};

  const std::string& text(const std::string& name) const {
    const auto found = parameters.find(name);
    if (found == parameters.end()) throw Error("the request has no '" + name + "'");
    return found->second;
  }

  int64_t number(const std::string& name) const { return number_in(text(name), name); }

  // Its place in a list of that size.
  size_t choice(const std::string& name, size_t size) const {
    return choice_in(text(name), name, size);
  }

  static int64_t number_in(std::string_view text, const std::string& name) {
    constexpr int64_t kLimit = int64_t{1} << 62;
    int64_t value = 0;
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
    if (failure != std::errc() || end != text.end() || value <= -kLimit || value >= kLimit)
      throw Error("the request's '" + name + "' is not a number within the limits");
    return value;
  }

  static size_t choice_in(std::string_view text, const std::string& name, size_t size) {
    const auto place = static_cast<size_t>(number_in(text, name));
    if (place >= size) throw Error("the request's '" + name + "' does not exist");
    return place;
  }
};

}  // namespace igt
