#include "analysis/rules/transfers.h"

namespace igt {

namespace {

constexpr int64_t kFewestLarge = 6;

// From pinned memory: as measured, or else what the PCIe link of the card's generation gives.
double pinned_pace(const Slice& slice, DeviceId device) {
  const double seen = pace_of(slice, [](const Op& op) { return crosses_bus(op) && !op.pageable; });
  if (seen > 0) return seen;
  const Device* known = slice.catalog->find_device(device);
  const uint32_t capability = known != nullptr ? known->capability : 0;
  return capability >= 90 ? 50 : capability >= 80 ? 24 : 12;
}

Finding find_pageable_copies(const Slice& slice) {
  const auto is_slow = [](const Op& op) {
    return crosses_bus(op) && op.pageable && op.size >= kLargeCopyBytes;
  };
  if (std::count_if(slice.ops.begin(), slice.ops.end(), is_slow) < kFewestLarge) return {};
  const double pace =
      pinned_pace(slice, std::find_if(slice.ops.begin(), slice.ops.end(), is_slow)->device);
  Evidence evidence(slice);
  Timing changed = slice.timing;
  for (Index i = 0; i < static_cast<Index>(slice.ops.size()); ++i) {
    const Op& op = slice.ops[i];
    if (!is_slow(op)) continue;
    evidence.add(op);
    changed.ops[i].duration_ns = time_for(op.size, pace, op.duration_ns);
    for (int64_t& lag_ns : changed.ops[i].lag_ns) lag_ns = std::min(lag_ns, slice.launch_lag_ns);
    if (op.step == kNoIndex) continue;
    StepTiming& call = changed.steps[op.step];
    call.cost_ns = std::min(call.cost_ns, slice.launch_lag_ns);
    if (op.end_ns() <= slice.steps[op.step].end_ns() + op.duration_ns) call.waits_for = i;
  }
  evidence.finding.figure = static_cast<int64_t>(std::min(pace, 1e6) * 1e9);
  return evidence.conclude(changed);
}

constexpr TimelinePattern kPageableCopy{
    find_pageable_copies, 5, "pinned_bytes_per_second",
    "{count} copies{where} move {bytes} through pageable memory at {rate}; pinned memory should "
    "reach {figure_rate}.",
    "Allocate the host's buffers with cudaMallocHost."};

}  // namespace

extern const Rule kPageableCopyRule = Rule("pageable-copy").on_timeline(kPageableCopy);

}  // namespace igt
