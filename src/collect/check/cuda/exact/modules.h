#pragma once

#include <thread>

#include "collect/check/cuda/exact/device_layout.h"
#include "collect/check/cuda/exact/sanitizer_api.h"
#include "collect/check/cuda/launches.h"

namespace igt::mem {

// What a module's cubin says. It outlives the module, for faults that are read later.
struct ModuleCode {
  struct Function {
    uint64_t offset, bytes;  // in its section
  };
  // One for each kernel, with the functions that only it calls, and one for each other function.
  struct Section {
    uint64_t bytes = 0;
    uint32_t shared_end = 0;  // of its static shared memory
    std::vector<Function> functions;
    std::vector<uint64_t> traps;  // the offsets of its trap instructions
  };

  CUmodule handle = nullptr;
  CUcontext context = nullptr;
  std::thread::id loader = std::this_thread::get_id();
  std::map<std::string, Section> sections;
  std::vector<std::string> variables;
  std::string cubin;  // only where it has line information
  bool is_patched = false, is_rewritten = false;
  bool launches_kernels = false;  // and so writes their arguments into the driver's memory
  std::atomic<bool> has_unnamed_data = false;  // such as string literals, whose addresses igt lacks
  std::atomic<bool> is_unloaded = false;
  uint32_t image = 0;  // its id once it is sent
};

// A kernel as it is loaded.
struct KernelCode {
  std::shared_ptr<const Kernel> kernel;
  std::shared_ptr<ModuleCode> module;  // null where its cubin could not be read
  uint64_t start = 0, bytes = 0;
  std::optional<uint32_t> shared_end;
};

// Patches modules as they are loaded, and knows where their code and variables are.
class Modules {
 public:
  Modules(Checker& checker, const SanitizerApi& api) : checker_(checker), api_(api) {}

  // These four are for the Sanitizer's callbacks.
  void loaded(const Sanitizer_ResourceModuleData& data);
  void unloading(CUmodule handle);
  void context_ending(CUcontext context);
  std::shared_ptr<const KernelCode> kernel_of(const Sanitizer_LaunchData& launch);

  // Makes the variables of this thread's new modules valid; another's may be half loaded. It calls
  // the driver, so it is not for a callback.
  void add_variables();

  // The stack of the instruction at `pc`, with what `calls` shows of its callers. For one thread
  // at a time.
  uint32_t stack_at(const KernelCode& kernel, uint64_t pc, const CallRecord* calls);

  // As KernelCheck::stack_of_traps, and for one thread at a time.
  uint32_t stack_of_traps(const KernelCode& kernel);

 private:
  bool patch(const ModuleCode& module);
  uint32_t code_id(ModuleCode& module, const std::string& symbol);

  Checker& checker_;
  const SanitizerApi& api_;
  std::mutex patching_;
  std::set<CUcontext> with_patches_;
  std::mutex mutex_;
  std::unordered_map<CUmodule, std::shared_ptr<ModuleCode>> modules_;
  std::unordered_map<CUfunction, std::shared_ptr<const KernelCode>> kernels_;
  std::vector<std::shared_ptr<ModuleCode>> without_variables_;
  std::multimap<CUmodule, uint64_t> variables_;
};

}  // namespace igt::mem
