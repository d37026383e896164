// A launch's values, as flags and files of launches write them. Each throws an Error to refuse one.
#pragma once

#include "analysis/kern/launch.h"

namespace igt {

// "256", "16,16", "16x16x1", "(8, 8, 4)"
Dims parse_dims(const std::string& text);

uint64_t parse_shared_bytes(const std::string& text);

// Adds those of a list with commas.
void add_targets(const std::string& text, std::vector<Target>& targets);

}  // namespace igt
