// A kernel with its checks, and what must be known to launch it and to report its faults.
#pragma once

#include "gpu/ptx/bounds_pass.h"

namespace igt::ptx {

struct CheckOptions {
  bool checks_shared = true;
  bool finds_races = false, finds_unwritten = false, checks_barriers = false;
  bool may_fuse = true;  // the program's own code was built with fused multiply-adds
  // Modules with the functions of check_layout.h, and of watch_layout.h.
  std::string_view runtime = {}, watching_runtime = {}, barrier_runtime = {};
};

struct CheckedKernel : Checks {
  Version version;
  std::string ptx;  // without its first line, which states that
  std::vector<std::string> functions, variables;
  std::vector<Site> traps;
  uint32_t dynamic_shared_alignment = 1;
  bool may_wait = false;        // for another block, so it may need all of them to run at once
  bool sets_registers = false;  // as it runs, so it must start with as many as it was built for
  bool uses_heap = false;
  // ptxas lets a function that it sees all calls of share its callers' registers, and then now and
  // again fails to allocate them. With this, it does not.
  bool needs_standard_calls = false;

  // For a launch that leaves it that many, and a compiler that knows PTX up to that version.
  std::string ptx_for(uint32_t registers, Version newest) const;
};

// Nothing where no unit has the kernel. Throws where it cannot be rewritten.
std::optional<CheckedKernel> check_kernel(const std::vector<Unit>& units, std::string_view kernel,
                                          const CheckOptions& options);

// For a cache. The second throws where the bytes are not those of the first.
std::string stored(const CheckedKernel& kernel);
CheckedKernel restored(std::string_view bytes);

}  // namespace igt::ptx
