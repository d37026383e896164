#pragma once

#include <string>

namespace igt {

// Fits a printable name into `width` terminal cells. From a C++ name it drops what says least
// first: the return type, the parameters, namespaces, and then template arguments from the inside.
std::string shorten_name(const std::string& name, size_t width);

}  // namespace igt
