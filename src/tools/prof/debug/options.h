#pragma once

#include "tools/prof/options.h"

namespace igt::debug {

struct Options {
  ProfOptions prof;  // the program, the outputs, and how it is recorded for 'profile'
  std::vector<std::string> commands, scripts;
  bool prompts = false;
};

// Nothing after printing the help.
std::optional<Options> parse_options(const std::vector<std::string>& words);

}  // namespace igt::debug
