#include "analysis/operators/operations.h"

#include <numeric>

#include "base/saturate.h"

namespace igt {

double Effort::flops() const {
  return std::accumulate(flops_by_precision.begin(), flops_by_precision.end(), 0.0);
}

double Effort::least_ns(const PeakRates& card) const {
  double time_ns = 0;
  for (size_t i = 0; i < kPrecisionCount; ++i)
    time_ns += flops_by_precision[i] / card.teraflops[i] / 1e3;
  return time_ns;
}

void Effort::merge(const Effort& other) {
  for (const auto count :
       {&Effort::launches, &Effort::gpu_ns, &Effort::flops_ns, &Effort::bytes_ns})
    add_to(this->*count, other.*count);
  for (size_t i = 0; i < kPrecisionCount; ++i) flops_by_precision[i] += other.flops_by_precision[i];
  bytes += other.bytes;
}

Effort KnownOperation::effort_of(int64_t launches, int64_t gpu_ns, uint8_t opens) const {
  Effort effort{launches, gpu_ns};
  if (!cost) return effort;
  const double calls = is_new_call(opens) ? static_cast<double>(launches) : 0;
  effort.flops_ns = cost->flops > 0 ? gpu_ns : 0;
  effort.bytes_ns = cost->bytes > 0 ? gpu_ns : 0;
  effort.flops_by_precision[static_cast<size_t>(cost->precision)] = calls * cost->flops;
  effort.bytes = calls * cost->bytes;
  return effort;
}

const KnownOperation& KnownOperations::operator[](FrameId id) {
  const auto [entry, is_new] =
      known_.try_emplace(catalog_.find_frame(id) != nullptr ? id : FrameId());
  KnownOperation& known = entry->second;
  for (const Frame* frame : catalog_.stack(is_new ? id : FrameId())) {
    const std::string name = catalog_.name(frame->name);
    if (frame->kind == Frame::kPhase) {
      const auto* word = std::find(kPhaseWords.begin(), kPhaseWords.end(), name);
      if (word != kPhaseWords.end()) known.phase = static_cast<Phase>(word - kPhaseWords.begin());
    } else if (frame->kind == Frame::kModule) {
      (known.model == 0 ? known.model : known.path) = frame->name;
    } else if (known.owns_inner_work) {
      ++known.inside_owner;
    } else {
      known.owner = frame;
      known.operators.push_back(frame->name);
      known.cost = cost_of(name, parse_inputs(catalog_.name(frame->inputs)));
      known.owns_inner_work =
          known.cost && (known.cost->flops > 0 || starts_with(name, kCollectivePrefix));
    }
  }
  return known;
}

}  // namespace igt
