#include "base/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <stdexcept>

#include "base/strings.h"

namespace igt {
namespace {

constexpr size_t kSymbolLimit = 16'000;   // the demangler's stack grows with it
constexpr size_t kNameLimit = 256 << 10;  // the most that a trace holds

}  // namespace

// Not __cxa_demangle, which gives up at 1,024 characters. CUTLASS's kernels are longer.
std::optional<std::string> demangle(const std::string& symbol) {
  if (!starts_with(symbol, "_Z") || symbol.size() > kSymbolLimit) return std::nullopt;
  // Back-references let a short symbol expand without end, and throwing is the only way to stop.
  const auto append = [](const char* text, size_t size, void* result) {
    if (static_cast<std::string*>(result)->append(text, size).size() > kNameLimit) {
      throw std::length_error("demangled name");
    }
  };
  constexpr int kOptions = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
  std::string name;
  try {
    if (cplus_demangle_v3_callback(symbol.c_str(), kOptions, append, &name) != 0) return name;
  } catch (const std::length_error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace igt
