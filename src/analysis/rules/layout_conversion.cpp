#include "analysis/rules/rule.h"

namespace igt {

namespace {

constexpr int64_t kFewestConversions = 6, kLeastConvertingPct = 3, kLeastNormalisingPct = 30;

// A batch norm for NCHW gives a channel to each block. One for NHWC runs at about the memory's
// speed, which on an H100 or H200 takes this much of the time.
constexpr int64_t kChannelsLastPct = 30;

Finding find_layout_conversions(const Slice& slice) {
  const auto converts = [](const Op& op) { return op.kernel.job == KernelJob::kLayoutConversion; };
  if (std::count_if(slice.ops.begin(), slice.ops.end(), converts) < kFewestConversions) return {};
  Evidence evidence(slice);
  Timing changed = slice.timing;
  for (size_t i = 0; i < slice.ops.size(); ++i) {
    const Op& op = slice.ops[i];
    if (op.kernel.is_channels_first)
      changed.ops[i].duration_ns = op.duration_ns / 100 * kChannelsLastPct;
    if (!converts(op)) continue;
    evidence.add(op);
    remove_op(changed.ops[i]);
    if (op.step != kNoIndex && !op.in_graph) remove_step(changed.steps[op.step]);
  }
  // Where few convolutions convert, the rest have kernels for NCHW, and may get slower without it.
  // Only much batch norm then makes up for that.
  int64_t all_ns = 0, normalising_ns = 0;
  for (const Op& op : slice.ops) {
    add_to(all_ns, op.duration_ns);
    if (op.kernel.is_channels_first) add_to(normalising_ns, op.duration_ns);
  }
  const bool pays = evidence.finding.time_ns >= all_ns / 100 * kLeastConvertingPct ||
                    normalising_ns >= all_ns / 100 * kLeastNormalisingPct;
  return pays ? evidence.conclude(changed) : Finding();
}

constexpr TimelinePattern kLayoutConversion{
    find_layout_conversions, 10, nullptr,
    "Tensors are kept as NCHW, and the convolutions want "
    "NHWC: {count} kernels only convert between "
    "the two, for {time}, and any batch norm is slower too.",
    "Keep the model's tensors channels-last."};

}  // namespace

extern const Rule kLayoutConversionRule = Rule("layout-conversion").on_timeline(kLayoutConversion);

}  // namespace igt
