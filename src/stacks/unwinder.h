// Walks a stack of another process. libdw's own unwinder reads each rule anew for every frame, and
// needs more registers than the kernel shows for a thread that sleeps.
#pragma once

#include "stacks/address_space.h"

namespace igt {

// 0 for one that is not known.
struct Registers {
  uint64_t pc = 0, stack_pointer = 0, frame_pointer = 0, link = 0;
};

struct Walked {
  std::vector<uint64_t> addresses;  // innermost first, each inside its instruction
  bool has_signal_frame = false;
  bool left_known_code = false;
};

// `top` is a copy of the stack from its pointer on. The rest is read from the process as it is now.
Walked walk_stack(const AddressSpace& space, Registers at, std::string_view top = {});

}  // namespace igt
