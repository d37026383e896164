// Shorter forms of a demangled name, such as "void ns::blur<float, 3>(float*)".
#pragma once

#include <string>
#include <string_view>

namespace igt {

// "ns::blur"
std::string short_function_name(std::string_view name);

// "blur"
std::string plain_name(std::string name);

}  // namespace igt
