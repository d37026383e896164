// What a formula can use besides counters: facts of the launch, which cost no pass.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "gpu/device/occupancy.h"

namespace igt {

struct LaunchVariable {
  std::string_view name;  // ncu's, after the first two
  std::string_view unit;
};

constexpr size_t kTimeVariable = 0;
constexpr size_t kLaunchVariables = 23;
extern const std::array<LaunchVariable, kLaunchVariables> kLaunchVariableList;

// Its place in that list.
std::optional<size_t> launch_variable(std::string_view name);

struct LaunchFacts {
  std::array<uint64_t, 3> grid{}, block{};
  uint32_t registers = 0, static_shared_bytes = 0, dynamic_shared_bytes = 0;

  // Zero where the product would not fit.
  uint64_t threads_in_block() const;
  BlockNeeds needs() const;
};

// Fills the first kLaunchVariables values, with NaN for those that are not known.
void fill_launch_variables(const LaunchFacts& launch, const DeviceLimits& device, double ns,
                           double launches, double* values);

}  // namespace igt
