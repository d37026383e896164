#include "collect/opencl/dispatch.h"

#include <dlfcn.h>

#include <cstring>

#include "collect/runtime/entry_points.h"

namespace igt::opencl {
namespace {

// The program may unload the loader, as a plug-in host does, while igt has events to ask about.
void keep_loaded(const void* address) {
  Dl_info library{};
  if (dladdr(address, &library) != 0)
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

}  // namespace

cl_icd_dispatch next;

std::string error_name(cl_int code) {
  // Written by CMake, from cl.h.
  static constexpr std::pair<cl_int, const char*> kNames[] = {
#include "opencl_errors.inc"
  };
  for (const auto& [known, name] : kNames) {
    if (known == code) return name;
  }
  return "OpenCL error " + std::to_string(code);
}

}  // namespace igt::opencl

IGT_EXPORT cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                 void* param_value, size_t* param_value_size_ret) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value != nullptr) {
    if (param_value_size < sizeof kVersion) return CL_INVALID_VALUE;
    std::memcpy(param_value, &kVersion, sizeof kVersion);
  }
  if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof kVersion;
  return CL_SUCCESS;
}

IGT_EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                              cl_uint* num_entries_ret,
                              const cl_icd_dispatch** layer_dispatch_ret) {
  if (target_dispatch == nullptr || num_entries_ret == nullptr || layer_dispatch_ret == nullptr) {
    return CL_INVALID_VALUE;
  }
  // Both the preloaded library and the loader behind it may ask; the calls are seen once.
  static std::atomic<bool> installed = false;
  const bool first = !installed.exchange(true);
  igt::opencl::keep_loaded(__builtin_return_address(0));
  if (void* tell_shim = dlsym(RTLD_DEFAULT, "igt_shim_has_opencl_layer"))
    reinterpret_cast<void (*)()>(tell_shim)();
  dlerror();  // or the program would find igt's failure there
  auto& next = igt::opencl::next;
  if (first)
    std::memcpy(&next, target_dispatch, std::min(num_entries * sizeof(void*), sizeof next));
  *layer_dispatch_ret = first ? igt::opencl::make_layer() : target_dispatch;
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof(cl_icd_dispatch) / sizeof(void*));
  return CL_SUCCESS;
}
