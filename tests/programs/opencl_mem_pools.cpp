// Custom allocators, over SVM.
#include <igt/igt.h>

#include "opencl_mem_setup.h"
#include "pool_allocator.h"

#if __has_include(<nvtx3/nvToolsExtMem.h>)
#include <nvtx3/nvToolsExtMem.h>
#endif

namespace {

constexpr size_t kPoolBytes = 1 << 16;

// It is never freed, like a framework's cache.
char* new_pool() { return reinterpret_cast<char*>(gpu().svm(kPoolBytes)); }

void clear(void* address, size_t bytes) {
  const char zero = 0;
  CHECK(clEnqueueSVMMemFill(gpu().queue, address, &zero, 1, bytes, 0, nullptr, nullptr));
  CHECK(clFinish(gpu().queue));
}

}  // namespace

CASE(block_used_well) {
  char* pool = new_pool();
  igt_mem_register(pool, 100);
  clear(pool, 100);
  clear(pool, kPoolBytes);
  igt_mem_unregister(pool);
}

CASE(block_overrun) {
  char* pool = new_pool();
  igt_mem_register(pool + 256, 100);
  clear(pool + 256, 101);
  igt_mem_unregister(pool + 256);
}

CASE(block_used_late) {
  char* pool = new_pool();
  igt_mem_register(pool, 100);
  igt_mem_unregister(pool);
  clear(pool + 8, 8);
}

CASE(block_freed_twice) {
  char* pool = new_pool();
  igt_mem_register(pool, 100);
  igt_mem_unregister(pool);
  igt_mem_unregister(pool);
}

CASE(block_leak) { igt_mem_register(new_pool(), 100); }

CASE(named_overrun) {
  Pool pool{new_pool(), 0};
  void* first = pool_get(&pool, 100);
  void* second = pool_get(&pool, 100);
  clear(first, 104);
  pool_put(&pool, first, 100);
  pool_put(&pool, second, 100);
  std::printf("%zu bytes out\n", pool.bytes_out);
}

CASE(named_leak) {
  Pool pool{new_pool(), 0};
  void* block = nullptr;
  pool_take(&block, 100, &pool);
  pool_drop(block);
  pool_take(&block, 300, &pool);
}

#ifdef NVTX_EXT_COMPATID_MEM
CASE(nvtx_overrun) {
  char* pool = new_pool();
  const nvtxMemVirtualRangeDesc_t all{kPoolBytes, pool};
  nvtxMemHeapDesc_t heap{};
  heap.extCompatID = NVTX_EXT_COMPATID_MEM;
  heap.structSize = sizeof heap;
  heap.usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR;
  heap.type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
  heap.typeSpecificDescSize = sizeof all;
  heap.typeSpecificDesc = &all;
  nvtxMemHeapHandle_t handle = nvtxMemHeapRegister(nullptr, &heap);

  const std::array<nvtxMemVirtualRangeDesc_t, 2> regions{{{50, pool}, {50, pool + 512}}};
  const nvtxMemRegionsRegisterBatch_t batch{NVTX_EXT_COMPATID_MEM,
                                            sizeof batch,
                                            NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                            handle,
                                            regions.size(),
                                            sizeof regions[0],
                                            regions.data(),
                                            nullptr};
  nvtxMemRegionsRegister(nullptr, &batch);
  const nvtxMemVirtualRangeDesc_t grown{100, pool};
  const nvtxMemRegionsResizeBatch_t resize{
      NVTX_EXT_COMPATID_MEM, sizeof resize, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, 1, sizeof grown, &grown};
  nvtxMemRegionsResize(nullptr, &resize);
  clear(pool, 100);
  clear(pool, 108);
  const nvtxMemRegionRef_t first{pool};
  const nvtxMemRegionsUnregisterBatch_t end{
      NVTX_EXT_COMPATID_MEM, sizeof end, NVTX_MEM_REGION_REF_TYPE_POINTER, 1, sizeof first, &first};
  nvtxMemRegionsUnregister(nullptr, &end);
  nvtxMemHeapUnregister(nullptr, handle);
}
#endif
