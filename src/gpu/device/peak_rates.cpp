#include "gpu/device/peak_rates.h"

#include "base/strings.h"

namespace igt {

const PeakRates* peak_rates_of(std::string_view device_name) {
  // The first that fits counts. A card with no faster way for a precision has the next one's rate.
  static constexpr PeakRates kCards[] = {{" V100-PCIE", {7, 14, 112, 112}, 0.9},
                                         {" V100-", {7.8, 15.7, 125, 125}, 0.9},
                                         {"Tesla T4", {0.25, 8.1, 65, 130}, 0.32},
                                         {" A100-SXM4-80GB", {19.5, 156, 312, 624}, 2.039},
                                         {" A100 80GB PCIe", {19.5, 156, 312, 624}, 1.935},
                                         {" A100-SXM4-40GB", {19.5, 156, 312, 624}, 1.555},
                                         {" A100-PCIE-40GB", {19.5, 156, 312, 624}, 1.555},
                                         {" L40S", {1.4, 183, 362, 733}, 0.864},
                                         {" H100 PCIe", {51, 378, 756, 1513}, 2},
                                         {" H100 NVL", {60, 417.5, 835.5, 1670.5}, 3.9},
                                         {" H100 80GB HBM3", {67, 494.7, 989.4, 1978.9}, 3.35},
                                         {" H200 NVL", {60, 417.5, 835.5, 1670.5}, 4.8},
                                         {" H200", {67, 494.7, 989.4, 1978.9}, 4.8},
                                         {" MI300X", {163.4, 653.7, 1307.4, 2614.9}, 5.3}};
  if (contains(device_name, "MIG")) return nullptr;
  for (const PeakRates& card : kCards) {
    if (contains(device_name, card.name)) return &card;
  }
  return nullptr;
}

}  // namespace igt
