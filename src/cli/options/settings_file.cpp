#include "cli/options/settings_file.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "cli/options/spelling.h"
#include "cli/options/toml_file.h"
#include "present/render.h"

namespace igt {
namespace {

constexpr const char* kOwnFile = "igt.toml";
constexpr size_t kSettingsByteLimit = 64 << 10;

std::string default_path() {
  if (path_exists(kOwnFile)) return kOwnFile;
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
  constexpr std::array<std::string_view, 4> kLookalikes{"report", "export", "prof", "nvprof"};
  for (const auto& [key, node] : file) {
    const bool is_command =
        key.str() == command || std::count(kLookalikes.begin(), kLookalikes.end(), key.str()) != 0;
    if (node.is_table() && !is_command && looks_like(key.str(), command)) {
      throw Error(fmt::format("{}:{}: [{}] is not a command of igt", path, node.source().begin.line,
                              key.str()),
                  "Did you mean [" + command + "]?");
    }
  }
}

// A folder that someone else made must not be able to overwrite the user's own files.
void refuse_foreign_outputs(const Setting& setting) {
  for (const std::string& name : setting.values) {
    const std::string suffix = extension(name);
    const bool is_report =
        suffix == ".igt" || suffix == ".md" || suffix == ".xml" || format_of_extension(suffix);
    if (is_report && !starts_with(name, "/") && !starts_with(name, "%q") && !contains(name, "../"))
      continue;
    throw Error(setting.place +
                    ": the current folder's file may name only reports and traces in that folder, "
                    "and not '" +
                    name + "'",
                "Pass it with -o, or trust the file with --config igt.toml.");
  }
}

}  // namespace

std::map<std::string, Setting> read_settings(const std::string& command,
                                             const std::string& chosen) {
  const std::string path = chosen.empty() ? default_path() : chosen;
  std::map<std::string, Setting> settings;
  if (path.empty()) return settings;
  const toml::table file =
      parse_toml(read_toml_text(path, "a settings file", kSettingsByteLimit), path,
                 "Correct it, or pass --config /dev/null to run without it.");
  refuse_misspelt_section(file, path, command);
  add_settings(file, path, false, settings);
  if (const auto* section = file[command].as_table()) add_settings(*section, path, true, settings);
  if (path == kOwnFile && chosen.empty() && settings.count("output") != 0)
    refuse_foreign_outputs(settings["output"]);
  return settings;
}

bool is_setting_elsewhere(const std::string& name) {
  // The commands are separate programs. A test holds this list to their options.
  constexpr std::array<std::string_view, 21> kNames{
      "baseline", "device",          "devices", "events",  "format", "from", "kernel",
      "metrics",  "no-live",         "no-save", "nvtx",    "output", "port", "quiet",
      "range",    "require-metrics", "sort",    "timeout", "to",     "top",  "trace"};
  return std::count(kNames.begin(), kNames.end(), name) != 0;
}

}  // namespace igt
