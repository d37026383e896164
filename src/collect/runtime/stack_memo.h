#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

namespace igt {

// The stacks that have been unwound, as a tree. Unwinding takes microseconds for each few frames,
// and seeing that the same return addresses are in the same places takes nanoseconds.
class StackMemo {
 public:
  struct Slot {
    const uint64_t* place;
    uint64_t return_address;
  };

  // `frame` is the address of the asking function's own frame. 0 where the stack is new.
  uint32_t find(const void* frame) const {
    const auto root = roots_.find(frame);
    // From the innermost, so that each slot that is read is one of a frame that exists.
    uint32_t index = root != roots_.end() ? root->second : 0;
    while (nodes_[index].place != nullptr) index = child(index, *nodes_[index].place);
    return nodes_[index].id;
  }

  void add(const void* frame, const std::vector<Slot>& slots, uint32_t id) {
    if (nodes_.size() > kNodeLimit) *this = {};
    uint32_t* link = &roots_[frame];
    for (const Slot& slot : slots) {
      // A frame that has another size this time, as after alloca, starts a new branch.
      uint32_t index = *link;
      if (nodes_[index].place != slot.place) {
        index = *link = static_cast<uint32_t>(nodes_.size());
        nodes_.push_back({slot.place, slot.return_address, 0, 0});
      }
      Node& node = nodes_[index];
      link = node.first_address == slot.return_address ? &node.first_child
                                                       : &others_[{index, slot.return_address}];
    }
    *link = static_cast<uint32_t>(nodes_.size());
    nodes_.push_back({nullptr, 0, 0, id});
  }

 private:
  static constexpr size_t kNodeLimit = 1 << 20;

  struct Node {
    const uint64_t* place;  // null where the stack ends
    uint64_t first_address;
    uint32_t first_child, id;
  };

  uint32_t child(uint32_t index, uint64_t address) const {
    if (nodes_[index].first_address == address) return nodes_[index].first_child;
    const auto other = others_.find({index, address});
    return other != others_.end() ? other->second : 0;
  }

  std::vector<Node> nodes_{Node{}};  // the first stands for every stack that is not known
  std::unordered_map<const void*, uint32_t> roots_;
  std::map<std::pair<uint32_t, uint64_t>, uint32_t> others_;
};

}  // namespace igt
