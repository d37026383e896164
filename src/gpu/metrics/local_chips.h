// The chips that metric names can be looked up on here. These functions start the CUDA driver.
#pragma once

#include <memory>

#include "base/library.h"
#include "gpu/metrics/chip.h"

namespace igt {

// `chosen` is as for find_cupti. It needs no driver. Throws where there is none.
Library cupti_for_counters(const std::string& chosen);

// That of the first CUDA device. Throws an Error that says why there is none.
std::unique_ptr<Chip> chip_of_first_device(const Library& cupti);

// In any letter case. Throws an Error that lists the known ones.
std::unique_ptr<Chip> chip_by_name(const Library& cupti, const std::string& name);

// One of each generation.
std::vector<std::unique_ptr<Chip>> typical_chips(const Library& cupti);

}  // namespace igt
