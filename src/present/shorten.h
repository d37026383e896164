#pragma once

#include <map>
#include <set>
#include <string>

namespace igt {

// Fits a printable name into `width` terminal cells. From a C++ name it drops what says least
// first: the return type, the parameters, namespaces, and then template arguments from the inside.
std::string shorten_name(const std::string& name, size_t width);

// Other short forms, for those of the names that shorten_name would make look alike. Each shows
// where its name differs from the others.
std::map<std::string, std::string> tell_apart(const std::set<std::string>& names, size_t width);

}  // namespace igt
