#pragma once

#include <map>

#include "tools/prof/options.h"

namespace igt {

// Which counters were asked for, and how.
void state_counter_facts(const ProfOptions& options, Recording& recording);

// States the command and the options, as the facts of a recording.
void state_facts(const ProfOptions& options, const std::vector<std::string>& command, bool attaches,
                 Recording& recording);

// What the collectors have to know of them, besides their settings.
std::map<std::string, std::string> counter_variables(const ProfOptions& options);

}  // namespace igt
