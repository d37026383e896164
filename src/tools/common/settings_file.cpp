#include "tools/common/settings_file.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "tools/common/spelling.h"
#include "tools/common/toml_file.h"

namespace igt {
namespace {

constexpr size_t kByteLimit = 64 << 10;

std::string default_path() {
  if (path_exists("igt.toml")) return "igt.toml";
  std::string folder = environment_value("XDG_CONFIG_HOME");
  if (folder.empty()) folder = environment_value("HOME") + "/.config";
  for (const char* name : {"/igt/igt.toml", "/igt.toml"}) {
    if (path_exists(folder + name)) return folder + name;
  }
  return {};
}

void add_settings(const toml::table& table, const std::string& path, bool in_section,
                  std::map<std::string, Setting>& settings) {
  for (const auto& [key, node] : table) {
    if (node.is_table() && !in_section && key != "thresholds") continue;
    Setting setting{{}, place_of(node, path), in_section};
    if (const auto* array = node.as_array()) {
      for (const auto& element : *array) setting.values.push_back(text_of(element, setting.place));
    } else if (const auto* pairs = node.as_table(); pairs != nullptr && key == "thresholds") {
      for (const auto& [name, value] : *pairs) {
        setting.values.push_back(std::string(name.str()) + "=" +
                                 text_of(value, place_of(value, path)));
      }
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

}  // namespace

std::map<std::string, Setting> read_settings(const std::string& command,
                                             const std::string& chosen) {
  const std::string path = chosen.empty() ? default_path() : chosen;
  std::map<std::string, Setting> settings;
  if (path.empty()) return settings;
  const toml::table file = parse_toml(read_toml_text(path, "a settings file", kByteLimit), path,
                                      "Correct it, or pass --config /dev/null to run without it.");
  refuse_misspelt_section(file, path, command);
  add_settings(file, path, false, settings);
  if (const auto* section = file[command].as_table()) add_settings(*section, path, true, settings);
  return settings;
}

}  // namespace igt
