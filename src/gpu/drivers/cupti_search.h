// Finds a CUPTI that fits the driver. igt ships none of NVIDIA's libraries.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/library.h"

namespace igt {

// The CUDA releases whose record layouts igt knows.
constexpr int kOldestCuda = 12;
constexpr int kNewestCuda = 13;

struct CuptiSearch {
  std::optional<Library> library;
  std::string version;             // "13.0"
  std::vector<std::string> tried;  // each place, with why it did not serve
  std::string needs_driver;        // one that was passed over, since there is no driver
};

// In order: `chosen` (a file or a folder, and then nothing else), the one already in this process,
// the toolkit's, pip's and conda's. `driver_version` is as cuDriverGetVersion gives it.
CuptiSearch find_cupti(int driver_version, const std::string& chosen);

// How to get a CUPTI for that driver.
std::string cupti_advice(int driver_version);

// 13000 gives "13.0".
std::string cuda_version_text(int version);

// Of the loaded driver; nothing where there is none.
std::optional<int> cuda_driver_version();

}  // namespace igt
