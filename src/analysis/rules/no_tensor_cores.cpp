#include "analysis/rules/rule.h"
#include "base/clock.h"
#include "base/pattern.h"

namespace igt {

namespace {

// What a product takes to start and to drain, whatever units it uses.
constexpr int64_t kFixedCostNs = 8 * kMicrosecond;

// How many times as fast products get in practice: with TF32 from Ampere on, and before that with
// half precision. 1 where the device has no tensor cores that igt knows.
int64_t gain_on(const Slice& slice, const Op& op) {
  const Device* device = slice.catalog->find_device(op.device);
  const uint32_t capability = device != nullptr ? device->capability : 0;
  // These Turing cards were made without them.
  if (capability == 75 && matches_any("*GTX?16* *MX?50* *T[0-9][0-9]0*", device->name)) return 1;
  return capability >= 80 ? 6 : capability >= 70 ? 3 : 1;
}

Finding find_plain_products(const Slice& slice) {
  Evidence evidence(slice);
  std::optional<Timing> changed;
  for (size_t i = 0; i < slice.ops.size(); ++i) {
    const Op& op = slice.ops[i];
    if (!op.kernel.lacks_tensor_cores || op.duration_ns <= kFixedCostNs || gain_on(slice, op) == 1)
      continue;
    if (!changed) changed = slice.timing;
    evidence.add(op);
    changed->ops[i].duration_ns =
        kFixedCostNs + (op.duration_ns - kFixedCostNs) / gain_on(slice, op);
  }
  return changed ? evidence.conclude(*changed) : Finding();
}

constexpr TimelinePattern kNoTensorCores{
    find_plain_products, 10, nullptr,
    "{count} matrix products and convolutions run in single precision without the tensor cores, "
    "for {time}.",
    "If the results allow it, compute in TF32 (CUBLAS_TF32_TENSOR_OP_MATH) or in half precision."};

}  // namespace

extern const Rule kNoTensorCoresRule = Rule("no-tensor-cores").on_timeline(kNoTensorCores);

}  // namespace igt
