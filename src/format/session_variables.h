// The variables through which igt tells a program's processes about itself.
#pragma once

#include "format/collect_settings.h"
#include "format/session_variables.h"

namespace igt {

// Set by igt for the program. The session is "<socket name>:<token>".
constexpr const char* kSessionVariable = "IGT_SESSION";
constexpr const char* kCollectorVariable = "IGT_SESSION_COLLECTOR";
constexpr const char* kCuptiVariable = "IGT_SESSION_CUPTI";
// All that igt set, for the shim to put back where the program clears or replaces it. Each entry is
// NAME=value, or NAME+=entry for a list that igt adds to, and ends in kKeptSeparator.
constexpr const char* kKeptVariable = "IGT_SESSION_KEPT";
constexpr char kKeptSeparator = '\x1e';
constexpr const char* kOuterSessionVariable = "IGT_SESSION_OUTER";  // of an igt that runs this one
// The texts that go with CounterSettings. Metrics have a line each.
constexpr const char* kMetricsVariable = "IGT_SESSION_METRICS";
constexpr const char* kKernelVariable = "IGT_SESSION_KERNEL";
constexpr const char* kRangeVariable = "IGT_SESSION_RANGE";

// Those of igt mem, which has kKernelVariable too. Allocators have a line each.
constexpr const char* kSanitizerVariable = "IGT_SESSION_SANITIZER";
constexpr const char* kAllocatorsVariable = "IGT_SESSION_ALLOCATORS";
// Set where kernels are to be rewritten: the folder that keeps them, or else something that is no
// path.
constexpr const char* kRewritingVariable = "IGT_SESSION_REWRITING";
constexpr const char* kDumpsVariable = "IGT_SESSION_DUMPS";  // a folder for GPU core dumps

}  // namespace igt
