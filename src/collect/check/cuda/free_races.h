#pragma once

#include "collect/check/cuda/progress.h"

namespace igt::mem {

// Finds kernels that are still to finish on one stream when another has freed their memory, or has
// begun to use it for another block. Only what really happens in that order is reported, so any way
// of ordering two streams will do.
class FreeRaces {
 public:
  static constexpr const char* kLimits =
      "Races between streams: a use before a stream-ordered allocation, and a use after a free by "
      "a copy, a graph, or a kernel that takes the pointer from memory or from a struct of over 32 "
      "bytes";

  struct Suspects {
    Allocation allocation;
    std::vector<Progress::Pending> launches;
  };

  FreeRaces(Checker& checker, Progress& progress) : checker_(checker), progress_(progress) {}

  // Around a free that is not being captured, and is ordered on that stream, if any.
  Suspects users_of(uint64_t address, std::optional<CUstream> stream);
  void after_free(const Suspects& suspects, std::optional<CUstream> stream);

  void before_launch(const Launch& launch, CUstream stream);

 private:
  void report(const Launch& launch, const Allocation& within);

  Checker& checker_;
  Progress& progress_;
  std::atomic<bool> said_ = false;
};

}  // namespace igt::mem
