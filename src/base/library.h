#pragma once

#include <dlfcn.h>
#include <link.h>

#include <string>
#include <vector>

namespace igt {

// A shared library loaded at run time. It stays loaded: drivers do not survive unloading.
class Library {
 public:
  explicit Library(const std::string& name, int flags = 0)
      : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | flags)) {
    if (handle_ != nullptr) return;
    if (const char* reason = dlerror()) error_ = reason;
  }

  explicit operator bool() const { return handle_ != nullptr; }
  const std::string& error() const { return error_; }

  // Null where the library or the symbol is missing.
  template <class Function>
  Function* find(const char* symbol) const {
    void* found = handle_ != nullptr ? dlsym(handle_, symbol) : nullptr;
    if (found == nullptr) dlerror();  // or a watched program would find igt's failure there
    return reinterpret_cast<Function*>(found);
  }

  std::string path() const {
    link_map* entry = nullptr;
    const bool known = handle_ != nullptr && dlinfo(handle_, RTLD_DI_LINKMAP, &entry) == 0;
    return known ? entry->l_name : "";
  }

 private:
  void* handle_;
  std::string error_;
};

// Visits the program and its libraries, until `visit` returns true.
template <class Visit>
void find_loaded_object(Visit visit) {
  dl_iterate_phdr([](dl_phdr_info* info, size_t,
                     void* data) { return (*static_cast<Visit*>(data))(*info) ? 1 : 0; },
                  &visit);
}

template <class Visit>
void for_each_loaded_object(Visit visit) {
  find_loaded_object([&](const dl_phdr_info& object) { return visit(object), false; });
}

inline std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  for_each_loaded_object([&](const dl_phdr_info& object) { paths.emplace_back(object.dlpi_name); });
  return paths;
}

}  // namespace igt
