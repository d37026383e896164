#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace igt {

// A sequence repeats every `length` items or so, and each round starts with `anchor`.
struct Repetition {
  std::vector<uint32_t> anchor;
  size_t length = 0;
};

// That which accounts for the most of the sequence. Nothing where none accounts for half.
// `pauses`, the time before each item, settle where a round starts if the order leaves that open.
std::optional<Repetition> find_repetition(const std::vector<uint32_t>& sequence,
                                          const std::vector<int64_t>& pauses = {});

}  // namespace igt
