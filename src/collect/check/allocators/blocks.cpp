#include <link.h>

#include "base/library.h"
#include "collect/check/allocators/allocators.h"
#include "collect/check/checker.h"

namespace igt::mem {
namespace {

uint64_t libraries_ever_loaded() {
  uint64_t count = 0;
  find_loaded_object([&](const dl_phdr_info& object) { return count = object.dlpi_adds, true; });
  return count;
}

void register_block(const void* address, size_t bytes) {
  Allocation block;
  block.address = reinterpret_cast<uint64_t>(address);
  block.bytes = bytes;
  block.memory = Memory::kBlock;
  add_block(block, "registered blocks");
}

void unregister_block(const void* address) {
  remove_block(reinterpret_cast<uint64_t>(address), "igt_mem_unregister");
}

}  // namespace

void add_block(Allocation block, const char* allocator) {
  guarded([&] {
    Checker* checker = Checker::get();
    if (checker == nullptr || block.address == 0 || block.bytes >= kSaneBytes) return;
    if (block.bytes == 0) block.after = std::max<uint64_t>(block.after, 1);  // so that it is found
    checker->announce(block, checker->stream.name_id(allocator));
    checker->registry()->add(block);
  });
}

void remove_block(uint64_t address, const char* call) {
  guarded([&] {
    Checker* checker = Checker::get();
    if (checker == nullptr || address == 0) return;
    const uint32_t stack = checker->stacks.here();
    {
      const auto registry = checker->registry();
      Allocation* block = registry->block_at(address);
      if (block != nullptr && block->address == address)
        return registry->free(*block, stack, false);
    }
    if (call != nullptr) checker->report_bad_free(call, address);
  });
}

void hook_allocators() {
  static std::atomic<uint64_t> seen = 0;
  const uint64_t loaded = libraries_ever_loaded();
  if (seen.exchange(loaded) == loaded) return;
  guarded([] {
    hook_pytorch();
    hook_named_allocators();
  });
}

}  // namespace igt::mem

IGT_EXPORT const igt::UserMemApi igt_user_mem_api_1{igt::mem::register_block,
                                                    igt::mem::unregister_block};
