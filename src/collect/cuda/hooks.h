// Hooks in the driver's functions, for any tool that must change a call. (CUPTI can only watch
// one.)
//
// A tool's library is preloaded, links hooks.cpp and lookup.cpp, defines kHookingTool, and lists
// its own hooks with IGT_DEFINE_HOOKS. Each function is then defined under its own name, for
// programs that link the driver, and is handed out to those that look functions up.
#pragma once

#include <atomic>
#include <vector>
#include "collect/cuda/driver.h"
#include "collect/runtime/forwarding.h"

namespace igt {

// The program's call. Calling it with arguments of the right types passes it on to the driver.
struct DriverCall {
  const char* name;
  void* real;
  bool per_thread;  // what the null stream means

  template <class... Argument>
  CUresult operator()(Argument... arguments) const {
    return reinterpret_cast<CUresult (*)(Argument...)>(real)(arguments...);
  }

  CUstream named(CUstream stream) const {
    return stream != nullptr ? stream : per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  }
};

// A module or a library of kernels that the program is about to load.
struct ModuleLoad {
  const char* function;
  bool is_file;
  // A cubin, a fatbin or PTX, or else its path. A tool may put another in its place, which must
  // last as long as the module.
  const void* source;
};

// What every tool hears of. Any may be null, and none may throw.
struct HookingTool {
  void (*after_init)();
  void (*before_load)(ModuleLoad& load);
  void (*after_load)(const ModuleLoad& load, void* handle);  // where it succeeded
  void (*before_unload)(void* handle);
  void (*on_python_extension)(void* entry);  // that Python has just looked up
  // For a function of NVRTC or nvJitLink that is being looked up. It returns that, or another.
  void* (*in_place_of_compiler)(void* function);
};
extern const HookingTool kHookingTool;

// It needs no constructor to run, since a program may look functions up before any has.
class HookedFunction {
 public:
  constexpr explicit HookedFunction(const char* symbol) noexcept : symbol_(symbol) {}

  // Its `real` is null where the driver lacks the function.
  DriverCall call();

 private:
  const char* symbol_;
  std::atomic<void*> real_ = nullptr;
};

using HookTable = std::vector<std::pair<HookedFunction*, void*>>;  // each with its entry
HookTable hooks_of_tool();

// igt's entry, where `function` is one of the driver's that has a hook. Otherwise the function
// itself.
void* hook_in_place_of(void* function);

template <class Hook, size_t Index>
using HookParameter = typename Signature<std::remove_const_t<Hook>>::template Parameter<Index + 1>;

}  // namespace igt

// LIST(X) has X(symbol, count of parameters, hook) for each function. A hook takes the call, and
// then the function's parameters. Each call goes to the `enter<HookedFunction&,
// hook>(arguments...)` that is in scope, and `table()` is defined to list them.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define IGT_DEFINE_HOOKS(LIST, table) \
  LIST(IGT_DEFINE_HOOK)               \
  igt::HookTable table() { return {LIST(IGT_LIST_HOOK)}; }

#define IGT_HOOK_PARAMETER(symbol, i) igt::HookParameter<decltype(symbol##_hook), i> argument##i
#define IGT_HOOK_ARGUMENT(symbol, i) argument##i
#define IGT_LIST_HOOK(symbol, ...) {&symbol##_function, reinterpret_cast<void*>(symbol##_entry)},
#define IGT_DEFINE_HOOK(symbol, count, ...)                                                      \
  constexpr auto symbol##_hook = &__VA_ARGS__;                                                   \
  static igt::HookedFunction symbol##_function(#symbol);                                         \
  __attribute__((visibility("default"))) CUresult symbol##_entry(                                \
      IGT_EACH_##count(IGT_HOOK_PARAMETER, symbol)) asm(#symbol);                                \
  CUresult symbol##_entry(IGT_EACH_##count(IGT_HOOK_PARAMETER, symbol)) {                        \
    return enter<symbol##_function, symbol##_hook>(IGT_EACH_##count(IGT_HOOK_ARGUMENT, symbol)); \
  }
// NOLINTEND(bugprone-macro-parentheses)
