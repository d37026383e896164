// A process's place in a parallel job.
#pragma once

#include <cstdint>
#include <optional>

namespace igt {

struct Rank {
  static constexpr uint32_t kMostRanks = 1 << 20;

  uint32_t number = 0, count = 0;

  bool is_possible() const { return count > 1 && count <= kMostRanks && number < count; }
};

// From the variables that torchrun, mpirun or srun set. Nothing outside a job of two or more.
std::optional<Rank> own_rank();

}  // namespace igt
