#pragma once

#include "collect/runtime/host_stacks.h"
#include "format/mem_messages.h"

namespace igt::mem {

// Adds the stacks of kernels to those of the host.
class Stacks : public HostStacks {
 public:
  using HostStacks::HostStacks;

  // In a signal handler: of the code that was interrupted at `pc`.
  struct Interrupted {
    uint32_t stack;
    std::string kernel;  // where that is a kernel that PoCL compiled
  };
  Interrupted interrupted_at(uint64_t pc);

  // It allocates nothing, so it is safe wherever the signal came.
  static bool is_in_kernel(uint64_t pc);
};

}  // namespace igt::mem
