#include "pool_allocator.h"

#include <utility>

void* pool_get(Pool* pool, size_t bytes) {
  pool->bytes_out += bytes;
  return std::exchange(pool->next, pool->next + bytes);
}

void pool_put(Pool* pool, void* /*block*/, size_t bytes) { pool->bytes_out -= bytes; }

int pool_take(void** block, size_t bytes, Pool* pool) {
  *block = std::exchange(pool->next, pool->next + bytes);
  return 0;
}

void pool_drop(void* /*block*/) {}
