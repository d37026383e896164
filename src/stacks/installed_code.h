#pragma once

#include "base/strings.h"

namespace igt {

// Whether a source file or a library is of a package, and not the program's own.
inline bool is_installed(std::string_view path) {
  // Python names code that has no file like <frozen os>. These are the user's.
  for (const char* own : {"<string>", "<stdin>", "<ipython-input", "<python-input"}) {
    if (starts_with(path, own)) return false;
  }
  for (const char* start : {"/usr/lib", "/usr/include/", "/usr/local/cuda", "/lib", "<"}) {
    if (starts_with(path, start)) return true;
  }
  for (const char* part : {"/site-packages/", "/dist-packages/", "/lib/python3", "/include/c++/"}) {
    if (contains(path, part)) return true;
  }
  return false;
}

}  // namespace igt
