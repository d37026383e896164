#pragma once

#include <array>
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

struct CurrentModule {
  const ModuleName* called = nullptr;     // the innermost that has a frame
  const ModuleName* innermost = nullptr;  // that, or a layer of it in compiled code
};

// Tells from Python's frames which nn.Module a thread is in. It adds no hook to any, so
// torch.compile sees nothing of it.
class ModuleNames {
 public:
  // The names stay valid. A module that is new is named only with `may_take_gil`. A backward pass
  // has no frames of modules, and is in `outer`.
  CurrentModule current(bool may_take_gil, const ModuleName* outer);

 private:
  struct Known {
    void* weak_reference;  // another module may get the address of one that was freed
    const ModuleName* name;
  };

  enum class Code : uint8_t { kOther, kModuleCall, kCompiler, kCompiled };

  // These need the lock.
  Code kind_of(const PythonPlace& place);
  const ModuleName* layer_of(const PythonPlace& compiled, const ModuleName* called);
  const ModuleName* name_of(uint64_t module) const;

  // These need the GIL, and take the lock.
  const ModuleName* learn(const std::vector<uint64_t>& modules);
  std::string model_name(uint64_t module);
  void learn_tree(uint64_t module, const ModuleName& name, std::set<uint64_t>& seen);
  void forget_freed();

  std::mutex mutex_;
  std::vector<PythonPlace> places_;
  std::unordered_map<uint64_t, Code> codes_;  // by their identities
  std::array<std::pair<uint64_t, Code>, 1021> recent_codes_{};
  std::unordered_map<uint64_t, const ModuleName*> layers_;
  uint64_t lines_learnt_ = 0;
  bool follows_compiler_ = false;
  std::unordered_map<uint64_t, Known> modules_;
  size_t forget_at_ = 0;
  std::set<ModuleName> names_;
};

}  // namespace igt
