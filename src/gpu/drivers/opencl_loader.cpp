#include "gpu/drivers/opencl_loader.h"

#include "base/file.h"
#include "base/library.h"
#include "base/strings.h"

namespace igt {

// A loader starts no driver until its first call, so loading it is harmless.
std::optional<OpenClLoader> find_opencl_loader() {
  const Library loader(kOpenClLoaderName);
  if (!loader) return std::nullopt;
  // There is no call that asks, but a loader with layers has to name their variable.
  const std::string path = loader.path();
  return OpenClLoader{path, contains(read_file(path).value_or(""), "OPENCL_LAYERS")};
}

}  // namespace igt
