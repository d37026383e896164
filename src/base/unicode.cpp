#include "base/unicode.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace igt {
namespace {

constexpr int32_t kReplacement = 0xFFFD;

template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
  while (!text.empty()) {
    int32_t code = static_cast<unsigned char>(text[0]);
    utf8proc_ssize_t size = 1;
    if (code >= 0x80) {
      size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                              static_cast<utf8proc_ssize_t>(text.size()), &code);
    }
    if (size <= 0) {
      visit(kReplacement, std::string_view("\uFFFD"));
      size = 1;
    } else {
      visit(code, text.substr(0, static_cast<size_t>(size)));
    }
    text.remove_prefix(static_cast<size_t>(size));
  }
}

size_t cells(int32_t code) { return static_cast<size_t>(utf8proc_charwidth(code)); }

bool is_control(int32_t code) { return code < 0x20 || (code >= 0x7F && code < 0xA0); }

bool changes_layout(int32_t code) {
  return code == 0x061C || code == 0x200E || code == 0x200F || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

// Printable ASCII, as nearly all text is. The loop has no early exit, so that it is vectorised.
bool is_plain(std::string_view text) {
  uint8_t highest = 0;
  for (const char c : text) highest = std::max(highest, static_cast<uint8_t>(c - ' '));
  return highest <= '~' - ' ';
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  if (is_plain(text)) return std::string(text);
  std::string valid;
  valid.reserve(text.size());
  for_each_character(text, [&](int32_t, std::string_view bytes) { valid += bytes; });
  return valid;
}

std::string printable(std::string_view text) {
  if (is_plain(text)) return std::string(text);
  std::string safe;
  safe.reserve(text.size());
  for_each_character(text, [&](int32_t code, std::string_view bytes) {
    if (is_control(code)) {
      safe += fmt::format("\\x{:02x}", code);
    } else if (changes_layout(code)) {
      safe += fmt::format("\\u{:04x}", code);
    } else {
      safe += bytes;
    }
  });
  return safe;
}

size_t display_width(std::string_view text) {
  if (is_plain(text)) return text.size();
  size_t width = 0;
  for_each_character(text, [&](int32_t code, std::string_view) { width += cells(code); });
  return width;
}

std::string elide(std::string_view text, size_t width, size_t tail_cells) {
  const size_t whole = display_width(text);
  if (whole <= width) return std::string(text);
  if (width == 0) return {};
  tail_cells = std::min(tail_cells, width - 1);
  const size_t head_cells = width - 1 - tail_cells;
  std::string head;
  std::string tail;
  size_t position = 0;
  for_each_character(text, [&](int32_t code, std::string_view bytes) {
    const size_t start = position;
    position += cells(code);
    if (position <= head_cells) head += bytes;
    if (start >= whole - tail_cells) tail += bytes;
  });
  return head + "…" + tail;
}

}  // namespace igt
