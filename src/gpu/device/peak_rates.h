// What the makers' data sheets give as the most that a card can do, without sparsity.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace igt {

// Single precision counts as TF32 where the card has that, since it is there to be used.
enum class Precision : uint8_t { kDouble, kSingle, kHalf, kEightBits, kLast = kEightBits };
constexpr size_t kPrecisionCount = static_cast<size_t>(Precision::kLast) + 1;

struct PeakRates {
  const char* name;                               // a part of the device's
  std::array<double, kPrecisionCount> teraflops;  // of matrix products
  double terabytes_per_second;
};

// Null for a card that igt has no figures of, and for a part of one.
const PeakRates* peak_rates_of(std::string_view device_name);

}  // namespace igt
