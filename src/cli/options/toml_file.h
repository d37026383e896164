#pragma once

#include <string>

#include "cli/options/toml_library.h"

namespace igt {

// `what` is like "a settings file".
std::string read_toml_text(const std::string& path, const std::string& what, size_t byte_limit);

// `fix` is for text that does not parse.
toml::table parse_toml(const std::string& text, const std::string& path, const std::string& fix);

// "igt.toml:3"
std::string place_of(const toml::node& node, const std::string& path);

// A string, a number or a boolean, as it would be typed in a flag.
std::string text_of(const toml::node& node, const std::string& place);

}  // namespace igt
