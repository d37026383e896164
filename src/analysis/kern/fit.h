// How a kernel fits on a multiprocessor.
#pragma once

#include <map>

#include "analysis/kern/launch.h"
#include "gpu/device/tuning.h"

namespace igt {

// Empty for PTX, for AMD's chips and for an architecture that igt does not know.
struct Fit {
  std::optional<uint32_t> max_threads;  // may be known for those too
  std::optional<uint32_t> block_threads, best_block_threads;
  bool best_block_gains = false;
  std::optional<Occupancy> occupancy;
  std::optional<NextStep> next;
};

// What the launch gives, or else what Triton does, or else none.
uint64_t dynamic_shared_of(const Kernel& kernel, const Launch& launch);

// "8 registers and 512 shared bytes, at block 384"
std::string saving_text(const NextStep& step);

// Remembers its results, since a library's kernels have few different needs.
class Fitter {
 public:
  // At the launch's block, or else the one that the kernel requires, or else its best.
  Fit fit(const Kernel& kernel, const Target& device, const Launch& launch);

 private:
  std::map<std::array<uint64_t, 7>, Fit> known_;
};

}  // namespace igt
