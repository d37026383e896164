// What the commands that run a program have in common.
#pragma once

#include "cli/options/command_line.h"
#include "record/program/injection.h"

namespace igt {

constexpr int kIgtFailed = 125;

// --target.
void add_target_option(CommandLine& line, std::vector<std::string>& command);

// --wait and --opencl-hook.
void add_following_options(CommandLine& line, bool& wait_for_all, OpenClHook& opencl_hook);

// Throws where the command is empty. `tool` is like "prof".
void require_program(const std::vector<std::string>& command, const std::string& tool);

// For main: prints what `run` throws, and turns it into an exit status.
int run_program_tool(const std::function<int()>& run);

}  // namespace igt
