#include "trace/import/json_scanner.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/unicode.h"
#include "base/utf8.h"

namespace igt {
namespace {

std::optional<uint32_t> code_unit_at(std::string_view text, size_t at) {
  uint32_t unit = 0;
  if (text.size() < at + 6 || text.substr(at, 2) != "\\u") return std::nullopt;
  const char* end = text.data() + at + 6;
  return std::from_chars(end - 4, end, unit, 16).ptr == end ? std::optional(unit) : std::nullopt;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace

// A backslash that starts no escape stays, as in a Windows path.
std::string JsonToken::text() const {
  constexpr std::string_view kEscaped = "\"\\/bfnrt", kMeant = "\"\\/\b\f\n\r\t";
  std::string text;
  for (size_t at = 0; at < raw.size(); ++at) {
    const bool escapes = raw[at] == '\\' && at + 1 < raw.size();
    if (const size_t simple = escapes ? kEscaped.find(raw[at + 1]) : std::string::npos;
        simple != std::string::npos) {
      text += kMeant[simple];
      ++at;
    } else if (auto point = escapes ? code_unit_at(raw, at) : std::nullopt) {
      const auto low = code_unit_at(raw, at + 6);
      if (*point >> 10 == 0x36 && low && *low >> 10 == 0x37) {
        point = 0x10000 + ((*point & 0x3FF) << 10 | (*low & 0x3FF));
        at += 6;
      }
      append_utf8(*point, text);
      at += 5;
    } else {
      text += raw[at];
    }
  }
  return text;
}

std::optional<int64_t> JsonToken::scaled(int digits) const {
  constexpr uint64_t kRoomForADigit = (UINT64_MAX - 9) / 10;
  const char *at = raw.data(), *end = at + raw.size();
  const bool negative = at != end && *at == '-';
  at += negative ? 1 : 0;
  uint64_t mantissa = 0;
  int64_t exponent = digits;
  int first_lost = -1;
  bool any = false;
  for (bool in_fraction = false; at != end; ++at) {
    if (*at == '.' && !in_fraction) {
      in_fraction = true;
      continue;
    }
    if (!is_digit(*at)) break;
    any = true;
    if (mantissa <= kRoomForADigit) {
      mantissa = mantissa * 10 + static_cast<uint64_t>(*at - '0');
      exponent -= in_fraction ? 1 : 0;
    } else {
      if (first_lost < 0) first_lost = *at - '0';
      exponent += in_fraction ? 0 : 1;
    }
  }
  if (!any) return std::nullopt;
  if (at != end) {
    int written = 0;
    const char letter = *at++;
    if ((letter | 0x20) != 'e' || at == end) return std::nullopt;
    const auto parsed = std::from_chars(at + (*at == '+' ? 1 : 0), end, written);
    if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
    exponent += written;
  }
  for (; exponent > 0 && mantissa != 0; --exponent) {
    if (mantissa > kRoomForADigit) return std::nullopt;
    mantissa *= 10;
  }
  for (; exponent < 0 && (mantissa != 0 || first_lost > 0); ++exponent) {
    first_lost = static_cast<int>(mantissa % 10);
    mantissa /= 10;
  }
  mantissa += first_lost >= 5 ? 1 : 0;
  if (mantissa > uint64_t{INT64_MAX} + (negative ? 1 : 0)) return std::nullopt;
  return static_cast<int64_t>(negative ? 0 - mantissa : mantissa);
}

std::optional<double> JsonToken::real() const {
  double number = 0;
  const auto parsed = std::from_chars(raw.begin(), raw.end(), number);
  const bool whole = parsed.ec == std::errc() && parsed.ptr == raw.end();
  return whole && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

void JsonScanner::skip_nested() {
  if (*at_ == '{') {
    members([this](std::string_view /*key*/) { value(); });
  } else {
    elements([this] { value(); });
  }
}

bool JsonScanner::can_follow_a_string(const char* at) const {
  JsonScanner next(at, end_, false);
  const bool has_comma = next.take(',');
  if (next.take(in_array_ ? ']' : '}')) {
    const char after = next.peek();
    return after == ',' || after == '}' || after == ']' || after == '{';
  }
  if (!has_comma || in_array_) return has_comma;
  if (!next.take('"')) return false;
  next.at_ = next_quote(next.at_) + 1;
  return next.peek() == ':';
}

// A lost comma or quote looks the same at first, and would have the string swallow the next member.
const char* JsonScanner::closing_quote(const char* start) const {
  const char* first = next_quote(start);
  for (const char* quote = first;; quote = next_quote(quote + 1)) {
    if (can_follow_a_string(quote + 1)) return quote;
    if (JsonScanner(quote + 1, end_, false).peek() == ':') {
      throw Fault{first, "a comma or a quote is missing, or a quote in a string is not escaped"};
    }
  }
}

}  // namespace igt
