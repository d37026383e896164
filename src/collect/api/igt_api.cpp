// libigt-api: what users link. It forwards to the collector, where igt has named one.
#include <dlfcn.h>

#include <cerrno>
#include <cstdlib>

#include "collect/runtime/entry_points.h"

#pragma GCC visibility push(default)
#include "format/session_variables.h"
#include "igt/igt.h"
#pragma GCC visibility pop

namespace {

const igt::UserApi* collector = nullptr;
const igt::UserMemApi* checker = nullptr;

// Early, so that the program's own static constructors can open ranges.
__attribute__((constructor(101))) void find_collector() {
  const char* path = secure_getenv(igt::kCollectorVariable);
  void* library = path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : nullptr;
  if (library == nullptr) return;
  collector = static_cast<const igt::UserApi*>(dlsym(library, "igt_user_api_1"));
  checker = static_cast<const igt::UserMemApi*>(dlsym(library, "igt_user_mem_api_1"));
  dlerror();  // a library has only one of the two, and the program must not find that error
}

}  // namespace

void igt_prof_begin(const char* name) {
  if (collector != nullptr) collector->begin(name);
}

void igt_prof_end() {
  if (collector != nullptr) collector->end();
}

int igt_prof_export(const char* path) {
  if (collector != nullptr) return collector->export_summary(path);
  errno = ENOTCONN;
  return -1;
}

void igt_mem_register(const void* address, size_t bytes) {
  if (checker != nullptr) checker->add_block(address, bytes);
}

void igt_mem_unregister(const void* address) {
  if (checker != nullptr) checker->remove_block(address);
}
