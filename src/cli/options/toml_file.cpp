#include "cli/options/toml_file.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"

namespace igt {

std::string read_toml_text(const std::string& path, const std::string& what, size_t byte_limit) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) throw errno_error("cannot read '" + path + "'");
  if (path != "/dev/null" &&
      (!S_ISREG(info.st_mode) || static_cast<size_t>(info.st_size) > byte_limit)) {
    throw Error("'" + path + "' is not " + what,
                fmt::format("It must be a file of at most {} KiB.", byte_limit >> 10));
  }
  auto text = read_file(path);
  if (!text) throw errno_error("cannot read '" + path + "'");
  return std::move(*text);
}

toml::table parse_toml(const std::string& text, const std::string& path, const std::string& fix) {
  if (contains(text, std::string(1, '\0'))) {
    throw Error("'" + path + "' is not UTF-8 text", "If it is UTF-16, save it again as UTF-8.");
  }
  constexpr ptrdiff_t kMostDots = 32 << 10;  // the parser recurses on dotted keys
  if (std::count(text.begin(), text.end(), '.') > kMostDots) {
    throw Error(fmt::format("'{}' has over {} dots", path, kMostDots), fix);
  }
  try {
    return toml::parse(text, path);
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("{}:{}: {}", path, error.source().begin.line, error.description()),
                fix);
  }
}

std::string place_of(const toml::node& node, const std::string& path) {
  return fmt::format("{}:{}", path, node.source().begin.line);
}

std::string text_of(const toml::node& node, const std::string& place) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  // With its point: compute capability 10.0 is not sm_10.
  if (const auto* real = node.as_floating_point()) return fmt::format("{:#}", real->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  throw Error(place + ": expected text, a number, true or false");
}

}  // namespace igt
