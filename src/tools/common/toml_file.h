#pragma once

#include <string>

#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
// Some of its assertions fail on bad text, just before it throws the right error. With NDEBUG they
// would become assumptions.
#define TOML_ASSERT(condition) static_assert(true)
#pragma push_macro("NDEBUG")
#undef NDEBUG
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")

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
