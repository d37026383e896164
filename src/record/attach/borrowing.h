// Makes a thread of another process call a function, as a signal would make it call a handler.
// What the thread was doing is put on its own stack, so it returns there with no help from igt,
// which may be killed at any moment.
#pragma once

#include <string_view>

#include "stacks/address_space.h"

namespace igt {

constexpr const char* kUseProf = "Start it with 'igt prof --start-paused'.";

// Calls `function(copy of data, number)` and waits for its return. Only a thread that sleeps in a
// system call is taken, outside the loader, the allocator and signal handlers. Throws where there
// is none, or the call does not return in time.
void call_in(pid_t pid, AddressSpace& space, uint64_t function, std::string_view data,
             uint64_t number);

}  // namespace igt
