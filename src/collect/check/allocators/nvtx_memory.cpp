// NVTX's memory annotations. Their binary interface is stated here, as in common/nvtx_abi.h, and
// the tests use the real headers. A region's handle is its address.
#include "collect/check/allocators/allocators.h"
#include "collect/check/checker.h"

namespace igt::mem {
namespace {

constexpr uint16_t kMemoryModule = 1;
constexpr uint32_t kVirtualAddress = 1;
constexpr const char* kName = "NVTX regions";

enum Slot : size_t {
  kAddHeap,
  kRemoveHeap,
  kResetHeap,
  kAddRegions,
  kResizeRegions,
  kRemoveRegions
};

struct Segment {
  size_t id, slot_count;
  intptr_t* slots;
};
struct ModuleInfo {
  uint16_t version, size, module, compatibility;
  size_t segment_count;
  Segment* segments;
};
struct Span {
  uint64_t bytes, address;
};
struct HeapDescription {
  uint16_t compatibility, size;
  uint32_t reserved, usage, type;
  size_t span_bytes;
  const Span* span;
};
struct Elements {
  size_t count, stride;
  const char* first;

  template <class Element>
  const Element& at(size_t i) const {
    return *reinterpret_cast<const Element*>(first + i * stride);
  }
};
struct Batch {
  uint16_t compatibility, size;
  uint32_t type;
  Elements elements;
};
struct RegisterBatch {
  uint16_t compatibility, size;
  uint32_t type;
  Span* heap;
  Elements elements;
  uint64_t* handles;
};

void add_region(const Span& span) {
  Allocation block;
  block.address = span.address;
  block.bytes = span.bytes;
  block.memory = Memory::kBlock;
  add_block(block, kName);
}

Span* add_heap(void* /*domain*/, const HeapDescription* heap) {
  const bool known = heap != nullptr && heap->type == kVirtualAddress && heap->span != nullptr;
  return known ? new (std::nothrow) Span(*heap->span) : nullptr;
}

void reset_heap(void* /*domain*/, Span* heap) {
  guarded([&] {
    Checker* checker = Checker::get();
    if (checker == nullptr || heap == nullptr) return;
    const uint32_t stack = checker->stacks.here();
    checker->registry()->free_blocks(heap->address, heap->address + heap->bytes, stack);
  });
}

void remove_heap(void* domain, Span* heap) {
  reset_heap(domain, heap);
  delete heap;
}

void add_regions(void* /*domain*/, const RegisterBatch* batch) {
  if (batch == nullptr || batch->type != kVirtualAddress) return;
  for (size_t i = 0; i < batch->elements.count; ++i) {
    add_region(batch->elements.at<Span>(i));
    if (batch->handles != nullptr) batch->handles[i] = batch->elements.at<Span>(i).address;
  }
}

void resize_regions(void* /*domain*/, const Batch* batch) {
  if (batch == nullptr || batch->type != kVirtualAddress) return;
  for (size_t i = 0; i < batch->elements.count; ++i) add_region(batch->elements.at<Span>(i));
}

void remove_regions(void* /*domain*/, const Batch* batch) {
  for (size_t i = 0; batch != nullptr && i < batch->elements.count; ++i) {
    remove_block(batch->elements.at<uint64_t>(i), "nvtxMemRegionsUnregister");
  }
}

template <class Function>
void set(const Segment& segment, Slot slot, Function* function) {
  if (slot < segment.slot_count) segment.slots[slot] = reinterpret_cast<intptr_t>(function);
}

int install(const ModuleInfo& info) {
  if (info.module != kMemoryModule || info.segment_count == 0) return 0;
  const Segment& segment = info.segments[0];
  set(segment, kAddHeap, add_heap);
  set(segment, kRemoveHeap, remove_heap);
  set(segment, kResetHeap, reset_heap);
  set(segment, kAddRegions, add_regions);
  set(segment, kResizeRegions, resize_regions);
  set(segment, kRemoveRegions, remove_regions);
  return 1;
}

}  // namespace
}  // namespace igt::mem

// Called once by each library for each extension of NVTX that it uses.
IGT_EXPORT int InitializeInjectionNvtxExtension(const void* info) {
  return igt::mem::install(*static_cast<const igt::mem::ModuleInfo*>(info));
}
