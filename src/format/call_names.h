// What the name of a function of CUDA or HIP says about it.
#pragma once

#include <string_view>

#include "format/rows.h"

namespace igt {

// Without a version such as _v3020 or _ptsz.
std::string_view plain_function_name(std::string_view name);

// None for any other name.
Api api_of_function(std::string_view name);

// The name after "cuda", "cu" or "hip".
std::string_view verb_of_function(std::string_view name);

Category category_of_function(std::string_view name);

// `patterns` are globs, with spaces between.
bool matches_any(std::string_view patterns, std::string_view text);

}  // namespace igt
