// CUDA's runtime is linked statically and asks the driver for each function by name, so preloading
// those names is not enough. igt answers in dlsym's place.
#include <dlfcn.h>

#include <initializer_list>

#include "collect/cuda/hooks.h"
#include "collect/runtime/entry_points.h"

namespace igt {
namespace {

using Lookup = void* (*)(void*, const char*);

// AddressSanitizer calls dlsym before libc's own functions can be used, so this uses none.
Lookup next_dlsym() {
  static Lookup next = nullptr;
  Lookup found = __atomic_load_n(&next, __ATOMIC_RELAXED);
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"}) {
    if (found != nullptr) break;
    found = reinterpret_cast<Lookup>(dlvsym(RTLD_NEXT, "dlsym", version));
    __atomic_store_n(&next, found, __ATOMIC_RELAXED);
  }
  return found;
}

__attribute__((noinline)) void* look_up_and_hook(void* library, const char* symbol) {
  return hook_in_place_of(real_dlsym(library, symbol));
}

__attribute__((noinline)) void* look_up_extension(void* library, const char* symbol) {
  void* const entry = real_dlsym(library, symbol);
  if (entry != nullptr && kHookingTool.on_python_extension != nullptr)
    kHookingTool.on_python_extension(entry);
  return entry;
}

__attribute__((noinline)) void* look_up_compiler(void* library, const char* symbol) {
  void* const found = real_dlsym(library, symbol);
  return found != nullptr ? kHookingTool.in_place_of_compiler(found) : nullptr;
}

bool has_prefix(const char* symbol, const char* prefix) {
  while (*prefix != '\0' && *symbol == *prefix) ++symbol, ++prefix;
  return *prefix == '\0';
}

Lookup lookup_for(void* library, const char* symbol) {
  const bool is_compiler = has_prefix(symbol, "nvrtcCompile") ||
                           has_prefix(symbol, "nvJitLinkCreate") ||
                           has_prefix(symbol, "__nvJitLinkCreate");
  // What only the caller's own scope has is left to the caller.
  if (is_compiler && kHookingTool.in_place_of_compiler != nullptr && library != RTLD_NEXT &&
      (library != RTLD_DEFAULT || real_dlsym(library, symbol) != nullptr))
    return look_up_compiler;
  if (library == RTLD_NEXT || library == RTLD_DEFAULT) return next_dlsym();
  if (has_prefix(symbol, "cu") && symbol[2] >= 'A' && symbol[2] <= 'Z') return look_up_and_hook;
  return has_prefix(symbol, "PyInit_") ? look_up_extension : next_dlsym();
}

}  // namespace

void* real_dlsym(void* library, const char* symbol) { return next_dlsym()(library, symbol); }

// igt's own calls go straight to the driver, so no hook has to be told of them.
Unrecorded::Unrecorded() = default;
Unrecorded::~Unrecorded() = default;

}  // namespace igt

// The real one is reached by a jump, since what RTLD_NEXT and RTLD_DEFAULT mean depends on who
// calls. NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
IGT_EXPORT void* dlsym(void* library, const char* symbol) noexcept {
  using Quiet = void* (*)(void*, const char*) noexcept;
  return reinterpret_cast<Quiet>(igt::lookup_for(library, symbol))(library, symbol);
}
