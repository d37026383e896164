#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "collect/trace/opencl/objects.h"

namespace igt::opencl {

// Buffers, images and SVM blocks, from creation until the program lets go of them. Counting its
// references is exact where a destructor callback would come late.
class Allocations {
 public:
  Allocations(Stream& stream, Objects& objects) : stream_(stream), objects_(objects) {}

  void created(cl_mem object);
  void allocated(const void* address, size_t bytes, cl_context context);
  void retained(const void* address);
  void released(const void* address);

  // SVM blocks count as the device's memory, and any other address as the host's.
  void shared_allocated(const void* address, size_t bytes);
  void shared_released(const void* address);
  Direction direction_of_copy(const void* target, const void* source);

  // Sizes of mappings, which an unmap does not state.
  void mapped(const void* address, int64_t bytes);
  int64_t unmapped(const void* address);

 private:
  struct Allocation {
    MemoryEvent event;
    const void* parent = nullptr;  // a view of another object holds that, and no memory
    int64_t references = 1;
  };

  void send(MemoryEvent event, MemoryAction action);

  Stream& stream_;
  Objects& objects_;
  std::mutex mutex_;
  std::unordered_map<const void*, Allocation> live_;
  std::map<uintptr_t, size_t> shared_blocks_;
  std::unordered_multimap<const void*, int64_t> mappings_;
};

}  // namespace igt::opencl
