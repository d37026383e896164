#include "gpu/metrics/local_chips.h"

#include <strings.h>

#include <set>

#include "base/strings.h"
#include "gpu/drivers/cuda_files.h"
#include "gpu/drivers/cupti_search.h"
#include "gpu/metrics/nvidia/nvidia.h"

namespace igt {

Library cupti_for_counters(const std::string& chosen) {
  const int version = cuda_driver_version().value_or(kNewestCuda * 1000);
  const CuptiSearch search = find_cupti(version, chosen);
  if (!search.library && !search.needs_driver.empty()) {
    throw Error(search.needs_driver + " does not work without NVIDIA's driver",
                "Point --cupti at one of CUDA 12.6 to 13.0, which needs none.");
  }
  if (!search.library) throw Error("no CUPTI was found", cupti_advice(version));
  return *search.library;
}

std::unique_ptr<Chip> chip_of_first_device(const Library& cupti) {
  auto* start = Library(kCudaDriverName).find<int(unsigned)>("cuInit");
  if (start == nullptr || start(0) != 0) throw Error("there is no NVIDIA GPU");
  return open_nvidia_chip(cupti, readable_chip_of(cupti, 0));
}

std::unique_ptr<Chip> chip_by_name(const Library& cupti, const std::string& name) {
  const auto known = nvidia_chip_names(cupti);
  for (const auto& each : known) {
    if (strcasecmp(each.c_str(), name.c_str()) != 0) continue;
    try {
      return open_nvidia_chip(cupti, each);
    } catch (const Error& error) {
      throw Error("this CUPTI names " + each + " and has no counters for it: " + error.what(),
                  error.fix());
    }
  }
  throw Error("'" + name + "' is not a chip that this CUPTI knows",
              "H100 and H200 are GH100, and A100 is GA100. It knows: " + join(known, " "));
}

std::vector<std::unique_ptr<Chip>> typical_chips(const Library& cupti) {
  std::vector<std::unique_ptr<Chip>> chips;
  std::set<std::string> generations;
  for (const auto& name : nvidia_chip_names(cupti)) {
    if (generations.insert(name.substr(0, 3)).second)
      chips.push_back(open_nvidia_chip(cupti, name));
  }
  return chips;
}

}  // namespace igt
