// The names that reports and suppression files use.
#pragma once

#include <string>
#include <vector>

#include "analysis/mem/findings.h"

namespace igt {

struct Term {
  const char* key;    // in JSON
  const char* words;  // in text
};

Term term_for(FaultKind kind);
Term term_for(Memory memory);
Term term_for(FoundBy found_by);
Term term_for(AccessKind access);
Term term_for(BarrierFault fault);  // its words have {mask}, {count} and {other} in them

// From the allocation's start. Nothing where either the address or the allocation is not known.
std::optional<int64_t> offset_of(const MemoryError& fault);

// And without the unnamed namespaces that it is in.
std::string without_parameters(std::string function);

// "function at file:line", or as much of that as is known.
std::string describe(const SourceFrame& frame);

}  // namespace igt
