// Extension functions go straight to the driver, past every layer. So a layer hands out its own
// in their place.
#pragma once

#include <array>
#include <string_view>
#include <type_traits>

#include "collect/opencl/dispatch.h"

namespace igt::opencl {

// Their parameters differ among vendors and revisions, but all are integers or pointers, which both
// supported ABIs pass in a word each. So a call is passed on as more words than any of them takes.
struct ExtensionCall {
  static constexpr size_t kWords = 18;

  const char* name;
  void* function;  // null where igt could not get in front of it, and this stands for all its calls
  std::array<uintptr_t, kWords> words;

  template <class Value>
  Value get(size_t index) const {
    if constexpr (std::is_pointer_v<Value>) {
      return reinterpret_cast<Value>(words[index]);  // NOLINT(performance-no-int-to-ptr)
    } else {
      return static_cast<Value>(words[index]);
    }
  }

  uintptr_t run() const;
};

// Of a function that returns an error code, or else a pointer.
bool has_failed(uintptr_t result);

// Whether the function of that name enqueues a launch, a copy or a fill.
bool enqueues_work(std::string_view name);

// The calls of each function for which `choose` gives a hook go to that hook.
using ExtensionHook = uintptr_t (*)(ExtensionCall& call);
void hook_extensions(cl_icd_dispatch& table, ExtensionHook (*choose)(std::string_view name));

}  // namespace igt::opencl
