// The least tool that the driver's hooks can serve. It prints each load, and each wait for a
// context. A module whose text starts with "old" is replaced.
#include <cstdio>
#include <cstring>

#include "collect/cuda/hooks.h"

namespace spy {

CUresult synchronize(const igt::DriverCall& call) {
  std::fprintf(stderr, "spy: %s\n", call.name);
  return call();
}

template <igt::HookedFunction& Function, auto Hook, class... Argument>
CUresult enter(Argument... arguments) {
  return Hook(Function.call(), arguments...);
}

#define SPY_HOOKS(X) X(cuCtxSynchronize, 0, synchronize)
IGT_DEFINE_HOOKS(SPY_HOOKS, table)

void before_load(igt::ModuleLoad& load) {
  if (std::strncmp(static_cast<const char*>(load.source), "old", 3) == 0) load.source = "new";
}

void after_load(const igt::ModuleLoad& load, void* /*handle*/) {
  std::fprintf(stderr, "spy: %s\n", load.function);
}

}  // namespace spy

const igt::HookingTool igt::kHookingTool{nullptr, spy::before_load, spy::after_load,
                                         nullptr, nullptr,          nullptr};

igt::HookTable igt::hooks_of_tool() { return spy::table(); }
