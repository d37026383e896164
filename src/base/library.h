#pragma once

#include <dlfcn.h>
#include <link.h>

#include <string>
#include <vector>

namespace igt {

// A shared library loaded at run time. It stays loaded: GPU drivers do not survive unloading.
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
    return handle_ != nullptr ? reinterpret_cast<Function*>(dlsym(handle_, symbol)) : nullptr;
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

inline std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* found) {
        static_cast<std::vector<std::string>*>(found)->emplace_back(info->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

}  // namespace igt
