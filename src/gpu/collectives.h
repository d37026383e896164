#pragma once

#include "base/strings.h"

namespace igt {

// Whether a kernel talks to others on other GPUs, as far as its name or symbol tells.
inline bool is_collective(std::string_view kernel) {
  const std::string name = lower_case(std::string(kernel));
  std::string letters = name;
  letters.erase(std::remove(letters.begin(), letters.end(), '_'), letters.end());
  const auto has_any = [](const std::string& text, std::initializer_list<const char*> words) {
    return std::any_of(words.begin(), words.end(),
                       [&](const char* word) { return contains(text, word); });
  };
  // DeepEP works out its layout without talking to anyone.
  const bool is_deep_ep = has_any(name, {"deep_ep::", "7deep_ep"}) && !contains(name, "_layout");
  return is_deep_ep || has_any(name, {"nccl", "rccl", "msccl", "oneccl", "nvshmem", "rocshmem"}) ||
         has_any(letters, {"allreduce", "allgather", "reducescatter", "alltoall",
                           "crossdevicereduce", "quickreduce"});
}

}  // namespace igt
