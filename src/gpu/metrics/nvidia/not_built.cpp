// Takes the place of the code that needs CUPTI's counter headers, in a build that had none.
#include "gpu/metrics/nvidia/nvidia.h"

namespace igt {
namespace {

Error not_built() {
  return Error("this igt was built without the headers of CUDA 12.6 or later",
               "Build it again with -DIGT_CUDA_ROOT=/path/to/cuda.");
}

}  // namespace

std::vector<std::string> nvidia_chip_names(const Library& /*cupti*/) { throw not_built(); }

std::unique_ptr<Chip> open_nvidia_chip(const Library& /*cupti*/, const std::string& /*name*/) {
  throw not_built();
}

std::string readable_chip_of(const Library& /*cupti*/, int /*ordinal*/) { throw not_built(); }

}  // namespace igt
