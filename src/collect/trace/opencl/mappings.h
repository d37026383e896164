#pragma once

#include <mutex>
#include <unordered_map>

namespace igt::opencl {

// The sizes of mappings, which an unmap does not state.
class Mappings {
 public:
  void add(const void* address, int64_t bytes) {
    const std::lock_guard lock(mutex_);
    sizes_.emplace(address, bytes);
  }
  int64_t take(const void* address) {
    const std::lock_guard lock(mutex_);
    const auto mapping = sizes_.extract(address);
    return mapping ? mapping.mapped() : 0;
  }

 private:
  std::mutex mutex_;
  std::unordered_multimap<const void*, int64_t> sizes_;
};

}  // namespace igt::opencl
