#pragma once

#include <string_view>
#include <vector>

namespace igt {

// One way to get a quantity of the vocabulary from NVIDIA's counters.
struct NvidiaQuantity {
  enum Modes { kBoth, kExactOnly, kPollOnly };

  std::string_view name;
  Modes modes;
  std::string_view formula;
  std::string_view chip = {};  // how its name starts; empty for any that has these counters
};

// Of the rows with one name, a chip takes the first whose counters it has.
const std::vector<NvidiaQuantity>& nvidia_quantities();

}  // namespace igt
