// igt finds its parts next to its own executable, so a build or an installed tree can be moved.
#pragma once

#include <string>

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"

namespace igt {

inline std::string bin_folder() {
  const std::string executable = own_executable();
  if (executable.empty()) throw Error("cannot read /proc/self/exe", "igt needs /proc mounted.");
  return parent_folder(executable);
}

inline std::string library_folder() { return parent_folder(bin_folder()) + "/lib/igt"; }
inline std::string examples_folder() { return library_folder() + "/examples"; }

}  // namespace igt
