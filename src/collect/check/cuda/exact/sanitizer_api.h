#pragma once

#include <sanitizer.h>

#include "base/library.h"

namespace igt::mem {

// NVIDIA's Sanitizer API, loaded at run time.
struct SanitizerApi {
  explicit SanitizerApi(const std::string& path) : library(path) {}

  template <class Function>
  Function* find(const char* symbol) {
    auto* const found = library.find<Function>(symbol);
    is_whole &= found != nullptr;
    return found;
  }

  Library library;
  bool is_whole = true;

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define IGT_SANITIZER(member, symbol) \
  decltype(symbol)* const member = find<decltype(symbol)>(#symbol)
  IGT_SANITIZER(describe, sanitizerGetResultString);
  IGT_SANITIZER(subscribe, sanitizerSubscribe);
  IGT_SANITIZER(enable, sanitizerEnableDomain);
  IGT_SANITIZER(enable_one, sanitizerEnableCallback);
  IGT_SANITIZER(add_patches, sanitizerAddPatches);
  IGT_SANITIZER(patch_instructions, sanitizerPatchInstructions);
  IGT_SANITIZER(patch_module, sanitizerPatchModule);
  IGT_SANITIZER(set_launch_data, sanitizerSetLaunchCallbackData);
  IGT_SANITIZER(function_place, sanitizerGetFunctionPcAndSize);
  IGT_SANITIZER(allocate, sanitizerAlloc);
  IGT_SANITIZER(allocate_host, sanitizerAllocHost);
  IGT_SANITIZER(free, sanitizerFree);
  IGT_SANITIZER(upload, sanitizerMemcpyHostToDeviceAsync);
  IGT_SANITIZER(fill, sanitizerMemset);
  IGT_SANITIZER(wait, sanitizerStreamSynchronize);

  std::string text_of(SanitizerResult result) const {
    const char* text = nullptr;
    describe(result, &text);
    return text != nullptr ? text : "error " + std::to_string(result);
  }
};

}  // namespace igt::mem
