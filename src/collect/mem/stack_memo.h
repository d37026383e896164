#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

namespace igt::mem {

// The stacks that have been unwound. Unwinding takes microseconds, and seeing that the same
// return addresses are in the same places takes nanoseconds.
class StackMemo {
 public:
  struct Slot {
    const uint64_t* place;
    uint64_t return_address;
  };

  // `frame` is the address of the asking function's own frame. 0 where the stack is new.
  uint32_t find(const void* frame) const {
    const auto found = by_frame_.find(frame);
    if (found == by_frame_.end()) return 0;
    for (const Known& known : found->second) {
      // From the innermost, so that each slot that is read is one of a frame that exists.
      size_t same = 0;
      while (same < known.slots.size() &&
             *known.slots[same].place == known.slots[same].return_address)
        ++same;
      if (same == known.slots.size()) return known.id;
    }
    return 0;
  }

  void add(const void* frame, std::vector<Slot> slots, uint32_t id) {
    if (++added_ % kStackLimit == 0) by_frame_.clear();
    std::vector<Known>& all = by_frame_[frame];
    if (all.size() == kStacksPerFrame) all.clear();
    all.push_back({std::move(slots), id});
  }

 private:
  static constexpr size_t kStackLimit = 1 << 14, kStacksPerFrame = 64;

  struct Known {
    std::vector<Slot> slots;
    uint32_t id;
  };
  std::unordered_map<const void*, std::vector<Known>> by_frame_;
  size_t added_ = 0;
};

}  // namespace igt::mem
