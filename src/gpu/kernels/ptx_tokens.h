#pragma once

#include <array>
#include <string_view>

#include "gpu/binary/damage.h"

namespace igt {

// PTX as words, strings and single signs, without its comments. A word takes in its dots, as in
// ld.global.f32 and %tid.x.
class PtxTokens {
 public:
  explicit PtxTokens(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  // Empty at the end.
  std::string_view next() {
    skip_space();
    const char* start = at_;
    if (at_ == end_) return {at_, 0};
    if (class_of(*at_++) == kWord) {
      while (at_ != end_ && class_of(*at_) == kWord) ++at_;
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

  // Takes `sign` where it comes next.
  bool take(char sign) {
    skip_space();
    if (at_ == end_ || *at_ != sign) return false;
    ++at_;
    return true;
  }

  void skip_line() { skip_past("\n"); }

 private:
  enum Class : uint8_t { kSign, kSpace, kWord };

  static constexpr std::array<Class, 256> kClasses = [] {
    std::array<Class, 256> classes{};
    for (size_t c = 0; c < classes.size(); ++c) {
      const bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
      const bool in_word =
          is_letter || (c >= '0' && c <= '9') || c == '_' || c == '$' || c == '%' || c == '.';
      classes[c] = in_word ? kWord : c <= ' ' ? kSpace : kSign;
    }
    return classes;
  }();

  static Class class_of(char c) { return kClasses[static_cast<unsigned char>(c)]; }

  void skip_past(std::string_view mark) {
    const size_t found = std::string_view(at_, static_cast<size_t>(end_ - at_)).find(mark);
    at_ = found == std::string_view::npos ? end_ : at_ + found + mark.size();
  }

  void skip_space() {
    for (;;) {
      while (at_ != end_ && class_of(*at_) == kSpace) ++at_;
      if (end_ - at_ < 2 || *at_ != '/' || (at_[1] != '/' && at_[1] != '*')) return;
      at_ += 2;
      skip_past(at_[-1] == '/' ? "\n" : "*/");
    }
  }

  const char* at_;
  const char* end_;
};

}  // namespace igt
