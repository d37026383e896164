// The fixes that read differently for an API, or are different there.
#include "analysis/rules/rule.h"

namespace igt {

extern const Rule kAllocInLoopRule, kCompileInLoopRule, kNeedlessSyncRule, kReadBackRule,
    kNoOverlapRule, kLaunchBoundRule, kSmallGridRule;

const char* fix_for(const Rule& rule, Api api) {
  static constexpr std::tuple<Api, const Rule*, const char*> kFixes[] = {
      {Api::kOpenCl, &kAllocInLoopRule, "Create the buffers once before the loop, and reuse them."},
      {Api::kOpenCl, &kCompileInLoopRule,
       "Build each program once and keep its kernels; pass what changes as an argument."},
      {Api::kOpenCl, &kNeedlessSyncRule,
       "An in-order queue needs no clFinish between kernels: wait only before the host uses a "
       "result."},
      {Api::kOpenCl, &kReadBackRule,
       "Keep such values on the device, and read them once or every so many steps."},
      {Api::kOpenCl, &kNoOverlapRule,
       "If the batches are independent, copy the next one on another queue while this one is "
       "computed."},
      {Api::kOpenCl, &kLaunchBoundRule, "Fuse the kernels, or give each more work."},
      {Api::kOpenCl, &kSmallGridRule, "Spread the work over more work-groups."},
  };
  for (const auto& [own_api, own_rule, fix] : kFixes) {
    if (own_api == api && own_rule == &rule) return fix;
  }
  return rule.pattern->fix;
}

}  // namespace igt
