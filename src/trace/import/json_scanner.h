// JSON as profilers write it, which no library reads: with trailing commas, raw control characters
// and unescaped quotes, and with more digits in a time than a double holds.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace igt {

// A string without its quotes and with its escapes, or a number or a word. It points into the text.
struct JsonToken {
  std::string_view raw;
  bool is_string = false;

  explicit operator bool() const { return raw.data() != nullptr; }

  std::string text() const;

  // The number times 10 to the power of `digits`, exactly, and then rounded. A string may hold it.
  std::optional<int64_t> scaled(int digits) const;
  std::optional<int64_t> integer() const { return scaled(0); }
  std::optional<double> real() const;
};

// Reads values from a stretch of text, which is followed by kPadding zero bytes.
class JsonScanner {
 public:
  static constexpr size_t kPadding = 16;
  static constexpr int kDepthLimit = 100;

  struct OutOfText {};
  struct Fault {
    const char* at;
    const char* what;
  };

  // Where it `repairs`, a quote ends a string only if what follows can follow a string.
  JsonScanner(const char* start, const char* end, bool repairs)
      : at_(start), end_(end), repairs_(repairs) {}

  const char* position() const { return at_; }
  const char* end() const { return end_; }
  bool repairs() const { return repairs_; }

  // The next character that is not a space.
  char peek() {
    while (static_cast<unsigned char>(*at_) <= ' ') {
      if (at_ >= end_) throw OutOfText();
      ++at_;
    }
    return *at_;
  }

  bool take(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  void expect(char c, const char* what) {
    if (!take(c)) throw Fault{at_, what};
  }

  // With its colon.
  std::string_view key() {
    expect('"', "a key in quotes was expected");
    const char* start = at_;
    const char* end = next_quote(start);
    at_ = end + 1;
    expect(':', "a colon was expected");
    return {start, static_cast<size_t>(end - start)};
  }

  // An array or an object is passed over, and gives no token.
  JsonToken value() {
    const char c = peek();
    const char* start = at_;
    if (c == '"') {
      const char* end = repairs_ ? closing_quote(start + 1) : next_quote(start + 1);
      at_ = end + 1;
      return {{start + 1, static_cast<size_t>(end - start - 1)}, true};
    }
    if (c == '{' || c == '[') {
      skip_nested();
      return {};
    }
    while (is_of_a_word(*at_)) ++at_;
    if (at_ >= end_) throw OutOfText();
    if (at_ == start) throw Fault{at_, "a value was expected"};
    return {{start, static_cast<size_t>(at_ - start)}, false};
  }

  // `visit(key)` must read the value. Anything but an object is passed over.
  template <class Visit>
  void members(Visit visit) {
    items('{', '}', [&] { visit(key()); });
  }

  // The same for an array.
  template <class Visit>
  void elements(Visit visit) {
    items('[', ']', visit);
  }

 private:
  static bool is_of_a_word(char c) {
    return (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '+' ||
           ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  }

  template <class Visit>
  void items(char open, char close, Visit visit) {
    if (!take(open)) {
      value();
      return;
    }
    if (++depth_ > kDepthLimit) throw Fault{at_, "values are nested over 100 deep"};
    const bool was_in_array = in_array_;
    while (!take(close)) {
      in_array_ = open == '[';
      visit();
      if (!take(',') && peek() != close) throw Fault{at_, "a comma was expected"};
    }
    in_array_ = was_in_array;
    --depth_;
  }

  // Eight bytes at a time. The first match in a word is exact, and no other is used.
  const char* next_quote(const char* from) const {
    constexpr uint64_t kOnes = 0x0101010101010101, kHigh = 0x8080808080808080;
    while (from < end_) {
      uint64_t word = 0;
      std::memcpy(&word, from, sizeof word);
      const uint64_t quotes = word ^ (kOnes * '"'), slashes = word ^ (kOnes * '\\');
      const uint64_t found =
          (((quotes - kOnes) & ~quotes) | ((slashes - kOnes) & ~slashes)) & kHigh;
      if (found == 0) {
        from += sizeof word;
        continue;
      }
      from += __builtin_ctzll(found) / 8;
      if (*from == '"') return from;
      from += 2;
    }
    throw OutOfText();
  }

  const char* closing_quote(const char* start) const;
  bool can_follow_a_string(const char* at) const;
  void skip_nested();

  const char* at_;
  const char* end_;
  bool repairs_;
  bool in_array_ = false;
  int depth_ = 0;
};

}  // namespace igt
