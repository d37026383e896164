// For a build without nvcc.
#include "collect/check/checker.h"

IGT_EXPORT int InitializeInjection() {
  igt::guarded([] {
    igt::mem::Checker* checker = igt::mem::Checker::get();
    if (checker == nullptr) return;
    checker->stream.ring.count(igt::LossStat::kCollectorUnavailable);
    checker->unchecked("CUDA: this igt was built without nvcc. Install that, and build igt again");
  });
  return 1;
}
