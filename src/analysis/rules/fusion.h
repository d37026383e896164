// What the rules about kernels that could be fused share.
#pragma once

#include "analysis/rules/rule.h"

namespace igt {

// Kernels that follow each other on one stream.
using KernelRun = std::vector<Index>;

// The runs of kernels that pass the test.
std::vector<KernelRun> runs_of(const Slice& slice, bool (*belongs)(const Op&));

// As if one launch did the work of them all, in that time.
void fuse(const Slice& slice, const KernelRun& run, int64_t duration_ns, Timing& changed);

}  // namespace igt
