#pragma once

#include "analysis/table.h"
#include "gpu/metrics/chip.h"

namespace igt {

// The igt.metrics/1 report: the `chosen` metrics, or all of igt's own, with the modes and passes
// that `chip` has for each. With no chip they come without those, and `why_no_chip` says why.
Report make_metric_list(Chip* chip, const std::vector<std::string>& chosen,
                        const std::string& why_no_chip);

}  // namespace igt
