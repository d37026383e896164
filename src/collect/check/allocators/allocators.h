// Custom allocators: the ways in which igt learns of their blocks.
#pragma once

#include "collect/check/allocation.h"

namespace igt::mem {

// `allocator` is the name under which its peak is reported. Neither throws.
void add_block(Allocation block, const char* allocator);

// With a `call` to blame, a block that is not there is a fault.
void remove_block(uint64_t address, const char* call);

// Hooks the allocators of libraries that were loaded since the last call. It is cheap otherwise.
void hook_allocators();

// Python is about to start the extension that has this entry point, and holds its lock.
void on_python_extension(void* entry);

void hook_pytorch();
void hook_named_allocators();

}  // namespace igt::mem
