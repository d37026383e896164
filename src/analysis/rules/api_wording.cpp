// The fixes that read differently for an API or a framework, or are different there.
#include "analysis/rules/rule.h"

namespace igt {

extern const Rule kAllocInLoopRule, kCompileInLoopRule, kNeedlessSyncRule, kReadBackRule,
    kNoOverlapRule, kLaunchBoundRule, kSmallGridRule, kDataLoaderRule, kNoTensorCoresRule,
    kRecompilingRule, kLayoutConversionRule, kTinyCopiesRule, kPageableCopyRule;

const char* fix_for(const Rule& rule, const Finding& found) {
  static constexpr std::tuple<Framework, const Rule*, const char*> kOfFrameworks[] = {
      {Framework::kPyTorch, &kDataLoaderRule,
       "Load with a DataLoader that has more num_workers, pin_memory=True and "
       "persistent_workers=True, or make each sample cheaper to prepare."},
      {Framework::kPyTorch, &kLaunchBoundRule,
       "Use torch.compile(model, mode=\"reduce-overhead\"), capture the step with "
       "torch.cuda.graph, or use larger batches. Decoding needs a static cache for the first two."},
      {Framework::kPyTorch, &kLayoutConversionRule,
       "Give the model and its input .to(memory_format=torch.channels_last)."},
      {Framework::kPyTorch, &kNoTensorCoresRule,
       "Run the step under torch.autocast. From Ampere on, "
       "torch.set_float32_matmul_precision(\"high\") is enough."},
      {Framework::kPyTorch, &kRecompilingRule,
       "Pad inputs to a few fixed shapes, or give torch.compile dynamic=True. "
       "TORCH_LOGS=recompiles says what changes."},
      {Framework::kPyTorch, &kReadBackRule,
       "Look for .item(), print and 'if' on a tensor. Keep such values on the GPU, and read them "
       "every so many steps."},
      {Framework::kPyTorch, &kNeedlessSyncRule,
       "Remove torch.cuda.synchronize() from the loop, and unset CUDA_LAUNCH_BLOCKING."},
      {Framework::kPyTorch, &kAllocInLoopRule,
       "Remove torch.cuda.empty_cache() from the loop. If there is none, memory is nearly full: "
       "use "
       "smaller batches, or set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."},
      {Framework::kPyTorch, &kPageableCopyRule,
       "Give the DataLoader pin_memory=True, or call .pin_memory() once, and copy with "
       "non_blocking=True."},
      {Framework::kPyTorch, &kTinyCopiesRule,
       "Build the whole batch on the host with torch.stack, and move it with one .to()."},
      {Framework::kXla, &kLaunchBoundRule,
       "Compile the whole step as one function with jax.jit, or several steps with jax.lax.scan."},
      {Framework::kXla, &kRecompilingRule,
       "Pad inputs to a few fixed shapes, and call jax.jit once, outside the loop. "
       "JAX_EXPLAIN_CACHE_MISSES=1 says what changes."},
      {Framework::kXla, &kNoTensorCoresRule,
       "Compute in bfloat16, or leave the precision of matrix products at its default."},
      {Framework::kTensorFlow, &kDataLoaderRule,
       "Map with num_parallel_calls=tf.data.AUTOTUNE, and end the pipeline with .prefetch()."},
      {Framework::kTensorFlow, &kLaunchBoundRule,
       "Put the step in tf.function(jit_compile=True), or use larger batches."},
  };
  for (const auto& [framework, own_rule, fix] : kOfFrameworks) {
    if (framework == found.framework && own_rule == &rule) return fix;
  }
  static constexpr std::tuple<Api, const Rule*, const char*> kFixes[] = {
      {Api::kOpenCl, &kAllocInLoopRule, "Create the buffers once before the loop, and reuse them."},
      {Api::kOpenCl, &kCompileInLoopRule,
       "Build each program once and keep its kernels; pass what changes as an argument."},
      {Api::kOpenCl, &kNeedlessSyncRule,
       "An in-order queue needs no clFinish between kernels: wait only before the host uses a "
       "result."},
      {Api::kOpenCl, &kNoOverlapRule,
       "If the batches are independent, copy the next one on another queue while this one is "
       "computed."},
      {Api::kOpenCl, &kLaunchBoundRule, "Fuse the kernels, or give each more work."},
      {Api::kOpenCl, &kSmallGridRule, "Spread the work over more work-groups."},
  };
  for (const auto& [own_api, own_rule, fix] : kFixes) {
    if (own_api == found.api && own_rule == &rule) return fix;
  }
  return rule.pattern->fix;
}

}  // namespace igt
