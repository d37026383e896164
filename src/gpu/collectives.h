#pragma once

#include <cctype>

#include "base/strings.h"

namespace igt {

// Whether a kernel talks to others on other GPUs, as far as its name or symbol tells.
inline bool is_collective(std::string_view kernel) {
  std::string letters;
  for (const unsigned char c : kernel) {
    if (c != '_') letters += static_cast<char>(std::tolower(c));
  }
  const auto words = {"nccl",      "nvshmem",       "msccl",    "allreduce",
                      "allgather", "reducescatter", "alltoall", "crossdevicereduce"};
  return std::any_of(words.begin(), words.end(),
                     [&](const char* word) { return contains(letters, word); });
}

}  // namespace igt
