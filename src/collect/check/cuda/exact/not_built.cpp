// For a build without compute-sanitizer's headers.
#include "collect/check/cuda/kernel_check.h"

namespace igt::mem {

std::unique_ptr<KernelCheck> start_exact_check(
    Checker& checker, Launches& /*launches*/, Graphs& /*graphs*/,
    const std::function<void(CUcontext)>& /*on_context_end*/) {
  checker.stream.note(
      "This igt was built without compute-sanitizer's headers, so it cannot run --check "
      "exact. Run 'scripts/install-deps --cuda', and build it again");
  return nullptr;
}

}  // namespace igt::mem
