#pragma once

#include <mutex>

#include "collect/runtime/live_objects.h"
#include "format/debug_messages.h"

namespace igt::debug {

// The allocations, streams and modules that the program holds, as the debugger numbers them.
class ObjectList {
 public:
  struct Entry : ListedObject, LiveObject<Entry> {
    bool is_range = false;  // the handle is the first of `bytes` addresses
    uint64_t context = 0;   // that takes it along when destroyed
  };

  // Gives it its number. It replaces what had that handle.
  void add(Entry entry);
  void set_detail(uint64_t handle, std::string detail);

  // Another thread can be given a handle before the call that freed it returns. So a release
  // spares what is newer than the moment() at which its call began.
  uint64_t moment() const { return last_number_; }
  void release(uint64_t handle, uint64_t began, uint64_t bytes = 1);
  void end_context(uint64_t context);

  // Like "#3, device memory of 4096 bytes". Empty where the address is none of them, nor in one.
  std::string label_of(uint64_t address) const;

  // The oldest comes first.
  std::vector<ListedObject> list() const;

 private:
  mutable std::mutex mutex_;
  LiveObjects<Entry> entries_;
  std::atomic<uint64_t> last_number_ = 0;
};

}  // namespace igt::debug
