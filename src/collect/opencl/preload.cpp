// Preloaded where the OpenCL loader has no layers. It takes the program's calls by name and acts
// as a loader with one layer, the collector, in front of the real loader.
#include "base/library.h"
#include "base/strings.h"
#include "collect/opencl/functions.h"
#include "collect/runtime/entry_points.h"
#include "collect/runtime/forwarding.h"
#include "format/session_variables.h"
#include "gpu/drivers/opencl_loader.h"

namespace {

// RTLD_NEXT would miss a loader that came with a plug-in, such as a Python module.
igt::Library real_loader() {
  for (const auto& path : igt::loaded_libraries()) {
    if (igt::starts_with(path.substr(path.rfind('/') + 1), "libOpenCL")) return igt::Library(path);
  }
  return igt::Library(igt::kOpenClLoaderName);
}

template <class Function>
void resolve(const igt::Library& loader, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
  if (function == nullptr) function = loader.find<Function>(name);
}

const cl_icd_dispatch* make_dispatch() {
  static cl_icd_dispatch real;
  const igt::Library loader = real_loader();
#define IGT_RESOLVE(name, parameters, category) resolve(loader, #name, real.name);
  IGT_OPENCL_FUNCTIONS(IGT_RESOLVE)

  const cl_icd_dispatch* layered = &real;
  const std::string collector = igt::environment_value(igt::kCollectorVariable);
  if (collector.empty()) return layered;
  if (auto* init = igt::Library(collector).find<decltype(clInitLayer)>("clInitLayer")) {
    cl_uint entries = 0;
    init(sizeof real / sizeof(void*), &real, &entries, &layered);
  }
  return layered;
}

// Through a pointer, or clang's analyzer spends minutes on it again for each OpenCL function.
const cl_icd_dispatch* (*dispatch_maker)() = make_dispatch;

const cl_icd_dispatch& dispatch() {
  static const cl_icd_dispatch* const table = dispatch_maker();
  return *table;
}

template <class Result, class... Argument>
Result forward(Result (*function)(Argument...), Argument... arguments) {
  if (function != nullptr) return function(arguments...);
  if constexpr (std::is_same_v<Result, cl_int>) return CL_INVALID_OPERATION;  // an old loader
  return Result();
}

}  // namespace

#define IGT_SIGNATURE(f) igt::Signature<decltype(cl_icd_dispatch::f)>
#define IGT_PARAMETER(f, i) IGT_SIGNATURE(f)::Parameter<i> argument##i
#define IGT_ARGUMENT(f, i) argument##i
#define IGT_DEFINE(f, count, category)                                        \
  IGT_EXPORT IGT_SIGNATURE(f)::Result f(IGT_EACH_##count(IGT_PARAMETER, f)) { \
    return [](auto... all) {                                                  \
      return forward(dispatch().f, all...);                                   \
    }(IGT_EACH_##count(IGT_ARGUMENT, f));                                     \
  }

IGT_OPENCL_FUNCTIONS(IGT_DEFINE)
