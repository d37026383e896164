#include "collect/shim/opencl_watch.h"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <cstring>

#include "collect/runtime/entry_points.h"
#include "collect/shim/kept.h"
#include "format/requests.h"
#include "format/session_address.h"

namespace igt::shim {
namespace {

std::atomic<bool> has_layer = false;
std::atomic<pid_t> told_by = 0;  // the child of a fork cannot take back what its parent said

void take_back() {
  pid_t own = getpid();
  if (told_by.compare_exchange_strong(own, 0))
    tell_recorder(session(), RequestKind::kOpenClSeen, "");
}

// The loader and igt's own libraries have this function too.
bool is_opencl_driver(const char* path) {
  if (path[0] == '\0' || std::strstr(path, "libOpenCL") != nullptr ||
      std::strstr(path, "/libigt-") != nullptr) {
    return false;
  }
  void* library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return false;
  Dl_info owner{};
  const void* entry = dlsym(library, "clGetExtensionFunctionAddress");
  const bool is_driver =
      entry != nullptr && dladdr(entry, &owner) != 0 && std::strcmp(owner.dli_fname, path) == 0;
  dlclose(library);
  return is_driver;
}

// A loader that found no driver starts no layer either, and nothing was missed.
__attribute__((destructor)) void take_back_without_a_driver() {
  if (told_by != getpid()) return;
  for (const link_map* each = _r_debug.r_map; each != nullptr; each = each->l_next) {
    if (is_opencl_driver(each->l_name)) return;
  }
  take_back();
}

}  // namespace

void notice_opencl_loader(const char* variable) {
  if (std::strcmp(variable, "OCL_ICD_VENDORS") != 0 &&
      std::strcmp(variable, "OCL_ICD_FILENAMES") != 0)
    return;
  if (!has_layer && told_by.exchange(getpid()) != getpid())
    tell_recorder(session(), RequestKind::kOpenClUnseen, program_invocation_short_name);
}

}  // namespace igt::shim

// igt's layer calls this as it starts.
IGT_EXPORT void igt_shim_has_opencl_layer() {
  igt::shim::has_layer = true;
  igt::shim::take_back();
}
