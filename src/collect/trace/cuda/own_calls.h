// The driver's functions that igt calls for itself. They are not recorded.
#pragma once

#include <cuda.h>

#include "base/library.h"
#include "gpu/drivers/cuda_files.h"

namespace igt {

// While one exists, CUPTI's callbacks on this thread are passed over. Defined in calls.cpp.
class Unrecorded {
 public:
  Unrecorded();
  Unrecorded(const Unrecorded&) = delete;
  Unrecorded& operator=(const Unrecorded&) = delete;
  ~Unrecorded();
};

template <class... Argument>
class OwnCall {
 public:
  explicit OwnCall(const char* symbol)
      : function_(Library(kCudaDriverName, RTLD_NOLOAD).find<CUresult(Argument...)>(symbol)) {}

  CUresult operator()(Argument... arguments) const {
    const Unrecorded unrecorded;
    return function_ != nullptr ? function_(arguments...) : CUDA_ERROR_NOT_SUPPORTED;
  }

 private:
  CUresult (*function_)(Argument...);
};

}  // namespace igt
