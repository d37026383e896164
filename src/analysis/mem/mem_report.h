#pragma once

#include "analysis/mem/verdict.h"
#include "analysis/table.h"

namespace igt {

// igt.mem/1.
Report make_mem_report(const MemCheck& check);

// Where an access lay, or what else stopped the GPU, as a sentence.
std::string cause_of(const MemError& error);

// Empty where the place in the kernel has its line, or is not known at all.
std::string how_to_get_line(const MemError& error);

// Its tables for people. `unchecked` is as the report lists it.
std::vector<Table> mem_text(const MemCheck& run, const std::vector<std::string>& unchecked);

}  // namespace igt
