// The commands of igt debug.
#pragma once

#include "format/debug_messages.h"

namespace igt::debug {

constexpr const char* kPrompt = "(igt) ";

enum class Verb {
  kBreak,
  kBreakOnce,
  kDelete,
  kDisable,
  kEnable,
  kIgnore,
  kRun,
  kContinue,
  kStep,
  kFinish,
  kProfile,
  kArgs,
  kResult,
  kBacktrace,
  kInfo,
  kThread,
  kHelp,
  kQuit,
  kKill
};

enum class Topic { kBreakpoints, kAllocations, kStreams, kModules, kThreads };

struct Command {
  Verb verb = Verb::kHelp;
  Trigger trigger = {};
  Topic topic = Topic::kBreakpoints;
  std::vector<int64_t> numbers = {};
  bool all = false;                // continue all
  std::optional<Verb> about = {};  // help

  int64_t number_or(int64_t usual) const { return numbers.empty() ? usual : numbers[0]; }
};

// Nothing for a blank line or a comment. Throws where it is no command.
std::optional<Command> parse_command(std::string_view line);

// In full, as parse_command reads it back.
std::string to_text(const Command& command);

// Of all commands, or of one.
std::string help_text(std::optional<Verb> about = {});

}  // namespace igt::debug
