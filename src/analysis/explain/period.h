#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace igt {

// A sequence repeats every `length` items or so, and each round starts with `anchor`.
struct Repetition {
  std::vector<uint32_t> anchor;
  size_t length = 0;
  bool is_layer = false;  // the rounds look like a model's layers, and no longer loop holds them
};

// What is known of an item, for where the order alone leaves a choice.
struct ItemHint {
  int64_t pause_ns = 0;  // before it
  bool follows_upload = false;
  bool is_of_layer = false;  // a library's matrix product, or the like
  bool is_of_step = false;   // it comes once in a step, or the host exchanged data before it
};

// That which accounts for the most of the sequence. Nothing where none accounts for half.
std::optional<Repetition> find_repetition(const std::vector<uint32_t>& sequence,
                                          const std::vector<ItemHint>& hints = {});

}  // namespace igt
