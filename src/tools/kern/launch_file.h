#pragma once

#include "analysis/kern/launch.h"

namespace igt {

// From a TOML file, or from a trace: its content tells which.
std::vector<Launch> read_launches(const std::string& path, std::vector<std::string>& warnings);

std::vector<Launch> launches_in_toml(const std::string& text, const std::string& path);

}  // namespace igt
