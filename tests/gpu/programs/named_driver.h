// NVIDIA's driver on the first GPU, called by name so that a program builds where there is none.
#pragma once

#include <cuda.h>
#include <fmt/core.h>

#include "base/error.h"
#include "base/library.h"

namespace igt {

class Driver {
 public:
  Driver() {
    CUcontext context = nullptr;
    call("cuInit", 0U);
    call("cuDevicePrimaryCtxRetain", &context, 0);
    call("cuCtxSetCurrent", context);
  }

  // The arguments must have the very types of the function's.
  template <class... Arguments>
  CUresult attempt(const char* name, Arguments... arguments) const {
    auto* function = library_.find<CUresult(Arguments...)>(name);
    if (function == nullptr) throw Error(fmt::format("the driver has no {}", name));
    return function(arguments...);
  }

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (const CUresult result = attempt(name, arguments...); result != CUDA_SUCCESS)
      throw Error(fmt::format("{} failed with {}", name, static_cast<int>(result)));
  }

  template <class... Arguments>
  int ask(const char* name, Arguments... arguments) const {
    int answer = 0;
    call(name, &answer, arguments...);
    return answer;
  }

 private:
  Library library_{"libcuda.so.1"};
};

}  // namespace igt
