// The hooks that every tool has: the lookup of functions, the driver's start, and loads of modules.
#include "collect/cuda/hooks.h"
#include <dlfcn.h>
#include "base/strings.h"

// cuda.h has it stand for the newer one.
#undef cuGetProcAddress

// clang-format off
#define IGT_COMMON_HOOKS(X) \
  X(cuGetProcAddress, 4, look_up<>) \
  X(cuGetProcAddress_v2, 5, look_up<void*>) \
  X(cuInit, 1, start) \
  X(cuModuleLoad, 2, load<true>) \
  X(cuModuleLoadData, 2, load<false>) \
  X(cuModuleLoadDataEx, 5, load<false, unsigned, void*, void*>) \
  X(cuModuleLoadFatBinary, 2, load<false>) \
  X(cuLibraryLoadData, 8, load<false, void*, void*, unsigned, void*, void*, unsigned>) \
  X(cuLibraryLoadFromFile, 8, load<true, void*, void*, unsigned, void*, void*, unsigned>) \
  X(cuModuleUnload, 1, unload) \
  X(cuLibraryUnload, 1, unload)
// clang-format on

namespace igt {

namespace common_hooks {

template <class... Status>
CUresult look_up(const DriverCall& call, const char* name, void** found, int version,
                 uint64_t flags, Status... status) {
  const CUresult result = call(name, found, version, flags, status...);
  if (result == CUDA_SUCCESS && found != nullptr) *found = hook_in_place_of(*found);
  return result;
}

CUresult start(const DriverCall& call, unsigned flags) {
  const CUresult result = call(flags);
  if (result == CUDA_SUCCESS && kHookingTool.after_init != nullptr) kHookingTool.after_init();
  return result;
}

template <bool IsFile, class... Option>
CUresult load(const DriverCall& call, void** handle, const void* source, Option... options) {
  if (handle == nullptr || source == nullptr) return call(handle, source, options...);
  ModuleLoad module{call.name, IsFile, source};
  if (kHookingTool.before_load != nullptr) kHookingTool.before_load(module);
  const CUresult result = call(handle, module.source, options...);
  if (result == CUDA_SUCCESS && kHookingTool.after_load != nullptr)
    kHookingTool.after_load(module, *handle);
  return result;
}

CUresult unload(const DriverCall& call, void* handle) {
  if (kHookingTool.before_unload != nullptr) kHookingTool.before_unload(handle);
  return call(handle);
}

template <HookedFunction& Function, auto Hook, class... Argument>
CUresult enter(Argument... arguments) {
  const DriverCall call = Function.call();
  return call.real != nullptr ? Hook(call, arguments...) : CUDA_ERROR_NOT_INITIALIZED;
}

IGT_DEFINE_HOOKS(IGT_COMMON_HOOKS, table)

}  // namespace common_hooks

DriverCall HookedFunction::call() {
  if (real_ == nullptr) real_ = driver_symbol(symbol_);
  return {symbol_, real_, ends_with(symbol_, "_ptds") || ends_with(symbol_, "_ptsz")};
}

// By address, since one name stands for several functions, by version and by flags.
void* hook_in_place_of(void* function) {
  Dl_info place{};
  if (function == nullptr || dladdr(function, &place) == 0 ||
      !contains(place.dli_fname, "libcuda.so"))
    return function;
  for (const HookTable& table : {common_hooks::table(), hooks_of_tool()}) {
    for (const auto& [hooked, entry] : table) {
      if (hooked->call().real == function) return entry;
    }
  }
  return function;
}

}  // namespace igt
