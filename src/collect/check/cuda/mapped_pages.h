#pragma once

#include <sys/mman.h>

#include "collect/cuda/driver.h"

namespace igt::mem {

// Zeroed memory that the current context's kernels can write. The pages are igt's own, so neither
// a fault nor the context's end takes them away, and they are never given back.
struct MappedPages {
  explicit MappedPages(size_t bytes) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return;
    on_host = pages;
    result = driver().register_host(pages, bytes, CU_MEMHOSTREGISTER_DEVICEMAP);
    if (result == CUDA_SUCCESS) result = driver().device_pointer(&on_device, pages, 0);
  }

  CUresult result = CUDA_ERROR_OUT_OF_MEMORY;
  void* on_host = nullptr;
  CUdeviceptr on_device = 0;
};

}  // namespace igt::mem
