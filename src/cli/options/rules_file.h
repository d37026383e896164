#pragma once

#include "analysis/rules/user_rules.h"
#include "cli/options/command_line.h"

namespace igt {

// --rules, which may be repeated. Each file is read and checked at once.
void add_rules_option(CommandLine& line, UserRules& rules);

}  // namespace igt
