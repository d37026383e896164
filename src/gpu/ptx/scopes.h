#pragma once

#include "gpu/ptx/program.h"

namespace igt::ptx {

// Gives each name of an inner scope one of its own, and moves the declarations of registers and
// variables to the function's. Braces stay only around calls. Lines of source and labels that
// nothing branches to are dropped.
void flatten(Statements nested, Function& function, Program& program);

// How a variable of shared or local memory is declared.
std::string declaration_of(std::string_view name, const Symbol& symbol);

}  // namespace igt::ptx
