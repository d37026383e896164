#include "collect/trace/cuda/cupti.h"

#include "base/error.h"

namespace igt {
namespace {

template <class Function>
void resolve(const Library& library, const char* name, Function*& function) {
  function = library.find<Function>(name);
  if (function == nullptr) throw Error(library.path() + " lacks " + name, "Use a later CUPTI.");
}

const char* fix_for(CUptiResult result) {
  switch (result) {
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      return "Have profiling enabled for this virtual GPU on its host.";
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES: return "Run 'igt doctor' for how to get permission.";
    default: return "Run 'igt doctor', and check that CUPTI is no newer than the driver.";
  }
}

}  // namespace

Cupti::Cupti(const Library& library) {
#define IGT_RESOLVE(name) resolve(library, #name, name);
  IGT_CUPTI_FUNCTIONS(IGT_RESOLVE)
#undef IGT_RESOLVE
  graph_id = library.find<CUptiResult(CUgraphExec, uint32_t*)>("cuptiGetGraphExecId");
  node_id = library.find<CUptiResult(CUgraphNode, uint64_t*)>("cuptiGetGraphNodeId");
  cuptiGetVersion(&version);
}

void Cupti::check(CUptiResult result, const char* what) const {
  if (result == CUPTI_SUCCESS) return;
  const char* name = nullptr;
  cuptiGetResultString(result, &name);
  throw Error(std::string("CUPTI refused to ") + what + ": " +
                  (name != nullptr ? name : std::to_string(result)),
              fix_for(result));
}

}  // namespace igt
