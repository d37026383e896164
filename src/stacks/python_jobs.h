// What a Python library is doing, as far as the file of a frame tells.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/strings.h"

namespace igt {

enum class HostJob : uint8_t { kOther, kLoading, kCompiling };

inline HostJob job_of_file(std::string_view file) {
  const auto is_in = [&](std::initializer_list<const char*> parts) {
    return std::any_of(parts.begin(), parts.end(),
                       [&](const char* part) { return contains(file, part); });
  };
  if (is_in({"/torch/utils/data/", "/torchdata/", "/tensorflow/python/data/", "/grain/",
             "/webdataset/", "/datasets/iterable_dataset.py", "/datasets/arrow_dataset.py"}))
    return HostJob::kLoading;
  if (is_in({"/_dynamo/convert_frame.py", "/_inductor/compile_fx.py", "/triton/compiler/",
             "/jax/_src/compiler.py", "/jax/_src/interpreters/partial_eval.py",
             "/numba/core/compiler", "/cupy/cuda/compiler.py"}))
    return HostJob::kCompiling;
  return HostJob::kOther;
}

// The same for the name of a range.
inline HostJob job_of_range(std::string_view name) {
  const std::string text = lower_case(std::string(name.substr(0, 100)));
  for (const char* word :
       {"dataloader", "data_load", "data load", "load_data", "iteratorgetnext"}) {
    if (contains(text, word)) return HostJob::kLoading;
  }
  const bool compiles = contains(text, "compile") && !contains(text, "compiled");
  return compiles ? HostJob::kCompiling : HostJob::kOther;
}

}  // namespace igt
