#pragma once

#include <functional>
#include "collect/runtime/live_objects.h"

namespace igt {

// What cuMemCreate makes. It lasts until it is both released and unmapped. `Facts` are what a tool
// keeps of each block. It takes no lock: its owner does.
template <class Facts>
class PhysicalMemory {
 public:
  explicit PhysicalMemory(std::function<void(const Facts&)> on_end) : on_end_(std::move(on_end)) {}

  // Each is for a call of the driver that has succeeded.
  void create(uint64_t handle, Facts facts) {
    handles_.add(std::make_shared<Block>(Block{{handle, 0, nullptr}, std::move(facts)}));
  }

  // A handle that igt does not know was imported, and another process counts its memory.
  void map(uint64_t address, uint64_t bytes, uint64_t handle) {
    mappings_.add(std::make_shared<Block>(Block{{address, bytes, handles_.find(handle)}, {}}));
  }

  void retain(uint64_t handle, uint64_t address) {
    const auto mapping = mappings_.holding(address);
    if (!mapping || !mapping->parent) return;
    ++mapping->parent->references;
    mapping->parent->key = handle;
    handles_.add(mapping->parent);
  }

  void release(uint64_t handle) {
    const auto block = handles_.find(handle);
    if (!block) return;
    if (!handles_.release(block).empty()) on_end_(block->facts);
    if (block->references == 0) handles_.erase(block);  // the driver may give the handle out again
  }

  // Returns the addresses of the mappings that were in that range.
  std::vector<uint64_t> unmap(uint64_t address, uint64_t bytes) {
    std::vector<uint64_t> addresses;
    for (const auto& mapping : mappings_.within(address, bytes)) {
      addresses.push_back(mapping->key);
      if (mappings_.release(mapping).size() > 1) on_end_(mapping->parent->facts);
    }
    return addresses;
  }

 private:
  struct Block : LiveObject<Block> {
    Facts facts;
  };

  std::function<void(const Facts&)> on_end_;
  LiveObjects<Block> handles_, mappings_;
};

}  // namespace igt
