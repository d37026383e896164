// PyTorch runs the backward pass on threads of its own, while the program's thread waits.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include "base/strings.h"

namespace igt {

inline bool is_autograd_thread_name(std::string_view name) {
  return starts_with(name, "pt_autograd_");
}

// Other tools' traces have no names of threads, so there the outermost range tells.
inline bool is_autograd_range_name(std::string_view name) {
  return contains(name, "autograd::") || contains(name, "Backward");
}

enum class Phase : uint8_t { kOther, kForward, kBackward, kOptimizer, kLast = kOptimizer };
inline constexpr std::array kPhaseWords{"other", "forward", "backward", "optimizer"};

// What one of the functions that PyTorch reports to its profiler stands for.
struct RecordedRole {
  bool is_operator;
  Phase phase;  // of what runs inside it; kOther where it does not say
};

inline RecordedRole role_of_recorded(std::string_view name) {
  if (starts_with(name, "aten::")) return {true, Phase::kOther};
  if (starts_with(name, "Optimizer.")) return {false, Phase::kOptimizer};
  if (is_autograd_range_name(name))
    return {!starts_with(name, "autograd::engine::"), Phase::kBackward};
  return {contains(name, "::") && !starts_with(name, "profiler::"), Phase::kOther};
}

// For a launch inside those open functions, which it marks: the value of Work::opens. Each has a
// `name` where it is an operator, and `launched`.
enum class Launches : uint8_t { kNone, kInner, kOwn };
template <class Iterator>
uint8_t open_operators(Iterator first, Iterator end, uint8_t opens_own) {
  uint8_t opens = 0;
  for (bool is_innermost = true; end != first;) {
    auto& each = *--end;
    if (!each.name) continue;
    if (each.launched == Launches::kNone) ++opens;
    if (is_innermost && each.launched != Launches::kOwn) opens |= opens_own;
    each.launched = std::exchange(is_innermost, false) ? Launches::kOwn
                                                       : std::max(each.launched, Launches::kInner);
  }
  return opens;
}

}  // namespace igt
