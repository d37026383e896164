#pragma once

#include <map>

#include "tools/prof/options.h"

namespace igt {

// What the trace has to know of the options for counters.
void state_counter_facts(const ProfOptions& options, Recording& recording);

// What the collectors have to know of them, besides their settings.
std::map<std::string, std::string> counter_variables(const ProfOptions& options);

}  // namespace igt
