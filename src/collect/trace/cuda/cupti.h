#pragma once

#include <cupti.h>

#include "base/library.h"

// clang-format off
#define IGT_CUPTI_FUNCTIONS(X)                  \
  X(cuptiSubscribe)                             \
  X(cuptiUnsubscribe)                           \
  X(cuptiFinalize)                              \
  X(cuptiGetVersion)                            \
  X(cuptiEnableAllDomains)                      \
  X(cuptiEnableCallback)                        \
  X(cuptiGetCallbackName)                       \
  X(cuptiGetResultString)                       \
  X(cuptiGetContextId)                          \
  X(cuptiGetDeviceId)                           \
  X(cuptiGetStreamIdEx)                         \
  X(cuptiSetThreadIdType)                       \
  X(cuptiActivityRegisterTimestampCallback)     \
  X(cuptiActivityRegisterCallbacks)             \
  X(cuptiActivitySetAttribute)                  \
  X(cuptiActivityConfigureUnifiedMemoryCounter) \
  X(cuptiActivityEnable)                        \
  X(cuptiActivityDisable)                       \
  X(cuptiActivityFlushPeriod)                   \
  X(cuptiActivityFlushAll)                      \
  X(cuptiActivityGetNextRecord)                 \
  X(cuptiActivityGetNumDroppedRecords)
// clang-format on

namespace igt {

// The CUPTI functions that igt calls, all of them there since CUDA 12.0.
struct Cupti {
#define IGT_DECLARE(name) decltype(::name)* name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  IGT_CUPTI_FUNCTIONS(IGT_DECLARE)
#undef IGT_DECLARE

  // It came with CUDA 12.3.
  CUptiResult (*graph_id)(CUgraphExec, uint32_t*) = nullptr;
  CUptiResult (*node_id)(CUgraphNode, uint64_t*) = nullptr;
  uint32_t version = 0;

  // Throws where one is missing.
  explicit Cupti(const Library& library);

  // Throws where `result` is a failure of `what`.
  void check(CUptiResult result, const char* what) const;
};

}  // namespace igt
