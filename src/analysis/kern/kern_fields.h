// The columns of igt kern's tables.
#pragma once

#include "analysis/kern/comparison.h"
#include "analysis/table.h"

namespace igt {

Fields<KernelRow> kernel_fields();                                      // only in the data formats
Fields<KernelRow> resource_fields(const std::vector<KernelRow>& rows);  // only in text
Fields<KernelRow> occupancy_fields();                                   // only in text
Fields<LaunchRow> launch_fields();
Fields<Change> change_fields();

// "sm_80 on sm_86", "sm_90 PTX"
std::string arch_text(const Kernel* kernel, const Target& device);

}  // namespace igt
