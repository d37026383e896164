// The static C++ runtime and libevent call these, which glibc has only from 2.35 and 2.36 on. With
// them here, a build from a newer system runs on 2.34. They are hidden, so no program gets them.
#include <dlfcn.h>
#include <link.h>
#include <sys/random.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-*,performance-no-int-to-ptr)
#if __GLIBC_PREREQ(2, 36)
extern "C" void arc4random_buf(void* buffer, size_t bytes) noexcept {
  for (auto* at = static_cast<char*>(buffer); bytes > 0;) {
    const ssize_t got = getrandom(at, bytes, 0);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) std::abort();  // as glibc does: its callers cannot do without
    at += got;
    bytes -= static_cast<size_t>(got);
  }
}

extern "C" uint32_t arc4random() noexcept {
  uint32_t value = 0;
  arc4random_buf(&value, sizeof value);
  return value;
}
#endif

#if __GLIBC_PREREQ(2, 35)
namespace {

struct Search {
  uintptr_t address;
  dl_find_object* result;
};

// Fills in only what the unwinder reads.
int look_in(dl_phdr_info* object, size_t /*size*/, void* data) {
  const auto& search = *static_cast<Search*>(data);
  bool holds_it = false;
  uintptr_t frames = 0;
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const auto& segment = object->dlpi_phdr[i];
    const uintptr_t begin = object->dlpi_addr + segment.p_vaddr;
    holds_it |= segment.p_type == PT_LOAD && search.address - begin < segment.p_memsz;
    if (segment.p_type == PT_GNU_EH_FRAME) frames = begin;
  }
  if (!holds_it) return 0;
  *search.result = {};
  search.result->dlfo_eh_frame = reinterpret_cast<void*>(frames);
  return 1;
}

int (*glibcs_own)(void*, dl_find_object*) = nullptr;

// That one takes no lock.
__attribute__((constructor(101))) void find_glibcs_own() {
  glibcs_own =
      reinterpret_cast<decltype(glibcs_own)>(dlvsym(RTLD_DEFAULT, "_dl_find_object", "GLIBC_2.35"));
  if (glibcs_own == nullptr) dlerror();
}

}  // namespace

extern "C" int _dl_find_object(void* address, dl_find_object* result) noexcept {
  if (glibcs_own != nullptr) return glibcs_own(address, result);
  Search search{reinterpret_cast<uintptr_t>(address), result};
  return dl_iterate_phdr(look_in, &search) != 0 ? 0 : -1;
}
#endif
// NOLINTEND(bugprone-reserved-identifier,readability-*,performance-no-int-to-ptr)
