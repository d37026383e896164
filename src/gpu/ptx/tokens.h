#pragma once

#include <array>
#include <string_view>

#include "gpu/binary/damage.h"

namespace igt::ptx {

// PTX as words, strings and single signs, without its comments. A word takes in its dots and double
// colons, as in ld.shared::cta.f32 and %tid.x.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  // Empty at the end.
  std::string_view next() {
    skip_space();
    const char* start = at_;
    if (at_ == end_) return {start, static_cast<size_t>(end_ - start)};
    if ((class_of(*at_++) & kWord) != 0) {
      for (skip_all(kWord); end_ - at_ > 1 && at_[0] == ':' && at_[1] == ':'; skip_all(kWord))
        at_ += 2;
    } else if (*start == '"') {
      while (at_ != end_ && *at_ != '"' && *at_ != '\n')
        at_ += *at_ == '\\' && at_ + 1 != end_ ? 2 : 1;
      if (at_ != end_) ++at_;
    }
    return {start, static_cast<size_t>(at_ - start)};
  }

  // Throws at the end. `inside` is like "a kernel".
  std::string_view need(const char* inside) {
    const std::string_view token = next();
    if (token.empty()) throw DamageError(at_, std::string("the PTX ends inside ") + inside);
    return token;
  }

  // The next word that could be a variable's or a function's name, and no register of a compiler's.
  std::string_view next_name() {
    for (;;) {
      const char* at = at_;
      for (uint8_t before = 0; at != end_; ++at) {
        const uint8_t now = class_of(*at);
        if ((now & (kSlash | (~before & kWord) << 1)) != 0) break;
        before = now;
      }
      at_ = at;
      const std::string_view token = next();
      if (token.empty() || (class_of(token[0]) & kStartsName) != 0) return token;
    }
  }

  // Up to the next semicolon, which it takes too. Most of a file's bytes pass through here.
  std::string_view rest_of_statement() {
    const char* const start = at_;
    for (;;) {
      const char* at = at_;
      while (at != end_ && (class_of(*at) & (kSlash | kStop)) == 0) ++at;
      at_ = at;
      if (const std::string_view token = need("a statement"); token == ";")
        return {start, static_cast<size_t>(token.data() - start)};
    }
  }

  std::string_view rest_of_line() {
    const char* const start = at_;
    skip_past("\n");
    return {start, static_cast<size_t>(at_ - start)};
  }

  // Where the last token ended.
  const char* place() const { return at_; }

  static bool is_word(std::string_view token) {
    return !token.empty() && (class_of(token[0]) & kWord) != 0;
  }

  // Takes `sign` where it comes next.
  bool take(char sign) {
    skip_space();
    if (at_ == end_ || *at_ != sign) return false;
    ++at_;
    return true;
  }

 private:
  enum Class : uint8_t { kSpace = 1, kStop = 2, kWord = 4, kStartsName = kWord << 1, kSlash = 16 };

  static constexpr std::array<uint8_t, 256> kClasses = [] {
    std::array<uint8_t, 256> classes{};
    for (size_t c = 0; c < classes.size(); ++c) {
      if (c <= ' ') classes[c] = kSpace;
      if (c == ';' || c == '"') classes[c] = kStop;
      if (c == '/') classes[c] = kSlash;
      if ((c >= '0' && c <= '9') || c == '%' || c == '.') classes[c] = kWord;
      if (((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$')
        classes[c] = kWord | kStartsName;
    }
    return classes;
  }();

  static uint8_t class_of(char c) { return kClasses[static_cast<unsigned char>(c)]; }

  void skip_all(Class wanted) {
    const char* at = at_;  // or the compiler stores it at each step, since a char may alias it
    while (at != end_ && (class_of(*at) & wanted) != 0) ++at;
    at_ = at;
  }

  void skip_past(std::string_view mark) {
    const size_t found = std::string_view(at_, static_cast<size_t>(end_ - at_)).find(mark);
    at_ = found == std::string_view::npos ? end_ : at_ + found + mark.size();
  }

  void skip_space() {
    for (;;) {
      skip_all(kSpace);
      if (end_ - at_ < 2 || *at_ != '/' || (at_[1] != '/' && at_[1] != '*')) return;
      at_ += 2;
      skip_past(at_[-1] == '/' ? "\n" : "*/");
    }
  }

  const char* at_;
  const char* end_;
};

}  // namespace igt::ptx
