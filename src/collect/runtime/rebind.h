// Redirects calls that go through the dynamic linker, in libraries that are loaded already.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace igt {

// The definition of a symbol, even in a library that was loaded privately. Null where there is
// none.
void* find_loaded(const std::string& symbol);

// Every loaded object whose path contains `in` then calls `replacement` for that symbol. Returns
// how many references there are.
int rebind(const std::string& symbol, void* replacement, const std::string& in = {});

// The same for many symbols, in the objects whose path is `wanted`. Null ones are left alone.
using Replacements = std::map<std::string, void*, std::less<>>;
int rebind(const Replacements& replacements, const std::function<bool(const std::string&)>& wanted);

// Stores a pointer in memory that may be read-only, and leaves its protection as it was.
bool overwrite(void** slot, void* value);

}  // namespace igt
