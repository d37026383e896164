#pragma once

#include <string>

#include "present/render.h"

namespace igt {

inline std::string rendered(const Report& report, Format format, size_t width = 0) {
  std::string output;
  render(report, format, {width}, [&](std::string_view piece) { output += piece; });
  return output;
}

}  // namespace igt
