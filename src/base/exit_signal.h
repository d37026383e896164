// A shell gives a process that a signal ended the status 128 plus that signal.
#pragma once

#include <csignal>
#include <cstdint>
#include <optional>

namespace igt {

constexpr int kSignalBase = 128;

inline std::optional<int> signal_in_status(int64_t status) {
  if (status <= kSignalBase || status >= kSignalBase + NSIG) return std::nullopt;
  return static_cast<int>(status - kSignalBase);
}

}  // namespace igt
