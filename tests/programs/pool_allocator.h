// A framework's allocator, in a shared library that knows nothing of igt. It never reuses a block.
#pragma once

#include <cstddef>

struct Pool {
  char* next;
  size_t bytes_out;
};

extern "C" {
void* pool_get(Pool* pool, size_t bytes);
void pool_put(Pool* pool, void* block, size_t bytes);
int pool_take(void** block, size_t bytes, Pool* pool);
void pool_drop(void* block);
}
