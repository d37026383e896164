#pragma once

#include "gpu/kernels/kernel.h"

namespace igt {

// What is left empty is not checked.
struct Launch {
  enum class Outcome : uint8_t { kPlanned, kRan, kFailed };

  std::string kernel;  // its symbol, its name, or that without parameters
  std::optional<Dims> grid, block, cluster;
  std::optional<uint64_t> dynamic_shared_bytes;
  bool shared_opt_in = false;
  std::vector<Target> devices;

  std::string place;  // in a file of launches, as in launches.toml:12
  Outcome outcome = Outcome::kPlanned;
  std::string error;  // the driver's, where it failed
  int64_t count = 0;  // in a trace
};

struct Problem {
  std::shared_ptr<const KernelName> kernel;
  std::string arch;
  std::string rule;
  bool is_error = false;
  std::string message;  // with what to change
  std::string place;
  std::string origin = {};  // where the kernel's name alone does not say which it is
};

// "16x16", "256"
std::string dims_text(const Dims& dims);

}  // namespace igt
