// CUDA's runtime is linked statically and asks the driver for each function by name, so preloading
// those names is not enough. igt answers in dlsym's place.
#include <dlfcn.h>

#include <initializer_list>

#include "collect/common/entry_points.h"
#include "collect/mem/cuda/driver.h"
#include "collect/mem/cuda/hook_table.h"

namespace igt::mem {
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

}  // namespace

void* real_dlsym(void* library, const char* symbol) { return next_dlsym()(library, symbol); }

}  // namespace igt::mem

// The real one is reached by a jump, since what RTLD_NEXT and RTLD_DEFAULT mean depends on who
// calls. NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
IGT_EXPORT void* dlsym(void* library, const char* symbol) noexcept {
  using Quiet = void* (*)(void*, const char*) noexcept;
  const bool of_driver = library != RTLD_NEXT && library != RTLD_DEFAULT && symbol[0] == 'c' &&
                         symbol[1] == 'u' && symbol[2] >= 'A' && symbol[2] <= 'Z';
  const auto find = of_driver ? igt::mem::look_up_and_hook : igt::mem::next_dlsym();
  return reinterpret_cast<Quiet>(find)(library, symbol);
}
