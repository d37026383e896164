// CUPTI's counter functions, which came with CUDA 12.6.
#pragma once

#include <cupti_pcsampling.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include "gpu/metrics/nvidia/nvidia.h"

// Declares a structure of parameters that ends at `last`. Newer headers add fields after it, which
// an older CUPTI must not be told of.
#define IGT_PARAMS(Type, name, last) \
  Type name{};                       \
  (name).structSize = offsetof(Type, last) + sizeof(decltype(Type::last))

// Calls a CUPTI function, and throws where it is missing or fails.
#define IGT_CUPTI(api, function, parameters) \
  (api).check((api).find<decltype(function)>(#function)(parameters), #function)

namespace igt {

class ProfilerApi {
 public:
  explicit ProfilerApi(Library cupti) : cupti_(std::move(cupti)) {}

  template <class Function>
  Function* find(const char* name) const {
    auto* function = cupti_.find<Function>(name);
    if (function == nullptr) throw_missing();
    return function;
  }

  void check(CUptiResult result, const char* function) const;

  // Throws where that kind of collection cannot work on the device.
  void check_support(int ordinal, CUpti_Profiler_API kind) const;

  const Library& library() const { return cupti_; }

 private:
  [[noreturn]] void throw_missing() const;

  Library cupti_;
};

}  // namespace igt
