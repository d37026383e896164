// Manual pages and shell completion, made from a command's real options.
#pragma once

#include "cli/options/command_line.h"

namespace igt {

// As a command's first word. The second is followed by the words typed so far.
constexpr const char* kManualFlag = "--manual-page";
constexpr const char* kCompleteFlag = "--complete";

struct OptionText {
  std::string letter, name;
  std::string value;  // empty for a flag
  std::string help;
};

// In roff. An empty command stands for igt itself.
std::string manual_page(const CommandLine::Help& help, const std::vector<OptionText>& options);

// What may stand for the last of `words`: a line each, with a tab before its description. The line
// ":files" or ":programs" leaves those to the shell.
std::string completions(const CommandLine::Help& help, const std::vector<OptionText>& options,
                        const std::vector<std::string>& words);

}  // namespace igt
