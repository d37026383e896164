#include "tools/common/settings_file.h"

#include <fmt/format.h>
#include <sys/stat.h>

#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "tools/common/spelling.h"

namespace igt {
namespace {

constexpr off_t kByteLimit = 64 << 10;  // the parser recurses on dotted keys

std::string default_path() {
  if (path_exists("igt.toml")) return "igt.toml";
  std::string folder = environment_value("XDG_CONFIG_HOME");
  if (folder.empty()) folder = environment_value("HOME") + "/.config";
  for (const char* name : {"/igt/igt.toml", "/igt.toml"}) {
    if (path_exists(folder + name)) return folder + name;
  }
  return {};
}

std::string text_of(const toml::node& node, const std::string& place) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  throw Error(place + ": expected text, a number, true or false");
}

void add_settings(const toml::table& table, const std::string& path, bool in_section,
                  std::map<std::string, Setting>& settings) {
  for (const auto& [key, node] : table) {
    if (node.is_table() && !in_section) continue;
    Setting setting{{}, fmt::format("{}:{}", path, node.source().begin.line), in_section};
    if (const auto* array = node.as_array()) {
      for (const auto& element : *array) setting.values.push_back(text_of(element, setting.place));
    } else {
      setting.values.push_back(text_of(node, setting.place));
    }
    std::string name(key.str());
    std::replace(name.begin(), name.end(), '_', '-');
    settings[name] = std::move(setting);
  }
}

// Other sections are for other commands, and are passed over in silence.
void refuse_misspelt_section(const toml::table& file, const std::string& path,
                             const std::string& command) {
  for (const auto& [key, node] : file) {
    if (node.is_table() && key.str() != command && looks_like(key.str(), command)) {
      throw Error(fmt::format("{}:{}: [{}] is not a command of igt", path, node.source().begin.line,
                              key.str()),
                  "Did you mean [" + command + "]?");
    }
  }
}

toml::table parse(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) throw errno_error("cannot read '" + path + "'");
  if (path != "/dev/null" && (!S_ISREG(info.st_mode) || info.st_size > kByteLimit)) {
    throw Error("'" + path + "' is not a settings file", "It must be a file of at most 64 KiB.");
  }
  const auto text = read_file(path);
  if (!text) throw errno_error("cannot read '" + path + "'");
  if (contains(*text, std::string(1, '\0'))) {
    throw Error("'" + path + "' is not UTF-8 text", "If it is UTF-16, save it again as UTF-8.");
  }
  try {
    return toml::parse(*text, path);
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("{}:{}: {}", path, error.source().begin.line, error.description()),
                "Correct it, or pass --config /dev/null to run without it.");
  }
}

}  // namespace

std::map<std::string, Setting> read_settings(const std::string& command,
                                             const std::string& chosen) {
  const std::string path = chosen.empty() ? default_path() : chosen;
  std::map<std::string, Setting> settings;
  if (path.empty()) return settings;
  const toml::table file = parse(path);
  refuse_misspelt_section(file, path, command);
  add_settings(file, path, false, settings);
  if (const auto* section = file[command].as_table()) add_settings(*section, path, true, settings);
  return settings;
}

}  // namespace igt
