#pragma once

#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "collect/runtime/stream.h"

namespace igt {

struct ModuleName {
  std::string model;  // the class of the outermost module
  std::string path;   // as named_modules() gives it; empty for that one itself

  bool operator<(const ModuleName& other) const {
    return std::tie(model, path) < std::tie(other.model, other.path);
  }
};

// Tells from Python's frames which nn.Module a thread is in. It adds no hook and runs no Python
// code, so torch.compile sees nothing of it.
class ModuleNames {
 public:
  // The innermost, or null. It stays valid. A module that is new is named only with `may_take_gil`.
  const ModuleName* current(bool may_take_gil);

 private:
  struct Known {
    void* weak_reference;  // another module may get the address of one that was freed
    const ModuleName* name;
  };

  // These need the lock.
  bool is_module_call(const PythonPlace& place);
  const ModuleName* name_of(uint64_t module) const;

  // These need the GIL, and take the lock.
  const ModuleName* learn(const std::vector<uint64_t>& modules);
  std::string model_name(uint64_t module);
  void learn_tree(uint64_t module, const ModuleName& name, std::set<uint64_t>& seen);
  void forget_freed();

  std::mutex mutex_;
  std::vector<PythonPlace> places_;
  uint64_t call_identity_ = 0;  // that of the code through which every module is called
  std::set<uint64_t> other_identities_;
  std::unordered_map<uint64_t, Known> modules_;
  size_t forget_at_ = 0;
  std::set<ModuleName> names_;
};

}  // namespace igt
