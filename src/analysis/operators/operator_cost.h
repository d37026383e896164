// The arithmetic and the memory traffic of one call of a PyTorch operator, from its inputs.
#pragma once

#include <optional>

#include "format/operator_inputs.h"
#include "gpu/device/peak_rates.h"

namespace igt {

struct OperatorCost {
  // Of matrix products, convolutions and attention, with two for a multiply-add. Nothing else has
  // any, as in PyTorch's FlopCounterMode.
  double flops = 0;
  Precision precision = Precision::kSingle;
  double bytes = 0;  // each input read once, and each output written once; 0 where it is not known
};

// Nothing for an operator that igt cannot count, or inputs that do not suit it.
std::optional<OperatorCost> cost_of(std::string_view name, const std::vector<Argument>& inputs);

}  // namespace igt
