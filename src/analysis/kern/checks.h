// The rules. docs/kern.md lists them.
#pragma once

#include "analysis/kern/fit.h"

namespace igt {

// What would make the launch fail, and what might.
std::vector<Problem> check_launch(const Kernel& kernel, const Target& device, const Launch& launch);

Problem no_code_problem(const std::vector<const Kernel*>& builds, const Target& device);
std::optional<Problem> spill_warning(const Kernel& kernel);
std::optional<Problem> occupancy_warning(const Kernel& kernel, const Target& device,
                                         const Fit& fit);

}  // namespace igt
