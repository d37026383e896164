#pragma once

#include <string>

namespace igt {

// Why this machine may keep igt out of a process of its own user, and how to let it in.
std::string ptrace_advice();

}  // namespace igt
