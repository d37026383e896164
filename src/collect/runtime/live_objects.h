// How long the objects of a GPU API live, for every API and every tool.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

namespace igt {

// An object lives while the program has a reference to it, or one of its parts lives. `Object`
// derives from this, and adds what its owner knows.
template <class Object>
struct LiveObject {   // NOLINT(bugprone-crtp-constructor-accessibility): it is an aggregate
  uint64_t key = 0;   // its handle, or its first address
  uint64_t span = 0;  // of addresses; 0 for a handle
  std::shared_ptr<Object> parent;
  int64_t references = 1, children = 0;

  bool has_ended() const { return references == 0 && children == 0; }
};

// It takes no lock: its owner does.
template <class Object>
class LiveObjects {
 public:
  using Pointer = std::shared_ptr<Object>;

  // It replaces what had that key.
  void add(const Pointer& object) {
    if (object->parent) ++object->parent->children;
    objects_[object->key] = object;
  }

  // Each gives null where there is none.
  Pointer find(uint64_t key) const {
    const auto found = objects_.find(key);
    return found != objects_.end() ? found->second : nullptr;
  }
  Pointer holding(uint64_t address) const {
    const auto after = objects_.upper_bound(address);
    if (after == objects_.begin()) return nullptr;
    const Pointer& object = std::prev(after)->second;
    return address - object->key < object->span ? object : nullptr;
  }

  // Those whose keys are among `count` from `first` on.
  std::vector<Pointer> within(uint64_t first = 0, uint64_t count = UINT64_MAX) const {
    std::vector<Pointer> found;
    for (auto each = objects_.lower_bound(first);
         each != objects_.end() && each->first - first < count; ++each)
      found.push_back(each->second);
    return found;
  }

  // Drops a reference, which it must have. Returns what ends with that: itself, then its parents.
  // They can still be found, as a checker needs.
  static std::vector<Pointer> drop_reference(Pointer object) {
    std::vector<Pointer> ended;
    for (--object->references; object && object->has_ended(); object = object->parent) {
      ended.push_back(object);
      if (object->parent) --object->parent->children;
    }
    return ended;
  }

  // The same, and what ends is forgotten. It does nothing to one that has no reference.
  std::vector<Pointer> release(const Pointer& object) {
    if (!object || object->references == 0) return {};
    std::vector<Pointer> ended = drop_reference(object);
    for (const Pointer& each : ended) erase(each);
    return ended;
  }

  // Its key may be another's by now.
  void erase(const Pointer& object) {
    const auto found = objects_.find(object->key);
    if (found != objects_.end() && found->second == object) objects_.erase(found);
  }

 private:
  std::map<uint64_t, Pointer> objects_;
};

}  // namespace igt
