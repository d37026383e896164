#pragma once

#include <map>
#include <string>
#include <vector>

namespace igt {

struct Setting {
  std::vector<std::string> values;
  std::string place;        // "igt.toml:3"
  bool in_section = false;  // and so meant for this command alone
};

// The settings of igt.toml for one command, by option name: those at the top, then those of its
// own section. The file is `chosen`, else the current folder's, else the XDG folder's.
std::map<std::string, Setting> read_settings(const std::string& command, const std::string& chosen);

// Whether some command has a setting of that name, which another would take for a slip of the
// fingers, or has only as a flag.
bool is_setting_elsewhere(const std::string& name);

}  // namespace igt
