#include "format/rank.h"

#include <charconv>

#include "base/strings.h"

namespace igt {
namespace {

struct Launcher {
  const char *number, *count;
  const char* witness;  // set too, where the other two could be anyone's
};

// One that runs inside another comes first. A batch script has SLURM_PROCID too, and no step.
constexpr Launcher kLaunchers[] = {{"RANK", "WORLD_SIZE", "LOCAL_RANK"},
                                   {"RANK", "WORLD_SIZE", "MASTER_ADDR"},
                                   {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", nullptr},
                                   {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", nullptr},
                                   {"PMI_RANK", "PMI_SIZE", nullptr},
                                   {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", nullptr}};

uint32_t number_in(const char* variable) {
  const std::string text = environment_value(variable);
  uint32_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  return failure == std::errc() && *end == '\0' ? number : UINT32_MAX;
}

}  // namespace

std::optional<Rank> own_rank() {
  for (const Launcher& each : kLaunchers) {
    const Rank rank{number_in(each.number), number_in(each.count)};
    if (rank.is_possible() && (each.witness == nullptr || !environment_value(each.witness).empty()))
      return rank;
  }
  return std::nullopt;
}

}  // namespace igt
