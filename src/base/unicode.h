#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace igt {

// Each invalid byte becomes U+FFFD.
std::string valid_utf8(std::string_view text);

// Valid UTF-8 with control and direction characters escaped, so it cannot drive a terminal.
std::string printable(std::string_view text);

// Terminal cells, for printable text.
size_t display_width(std::string_view text);

// At most `width` cells: the text's start, an ellipsis, and its last `tail_cells`.
std::string elide(std::string_view text, size_t width, size_t tail_cells);

}  // namespace igt
