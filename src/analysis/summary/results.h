#pragma once

#include <any>
#include <map>
#include <typeindex>

namespace igt {

// What analyses keep in a summary, each under a type of its own that has merge().
class Results {
 public:
  // It is made at first use.
  template <class Result>
  Result& of() {
    const auto merge = [](std::any& into, const std::any& more) {
      std::any_cast<Result&>(into).merge(std::any_cast<const Result&>(more));
    };
    return std::any_cast<Result&>(
        slots_.try_emplace(typeid(Result), Slot{Result(), merge}).first->second.value);
  }

  // Null where there is none.
  template <class Result>
  const Result* find() const {
    const auto slot = slots_.find(typeid(Result));
    return slot != slots_.end() ? std::any_cast<Result>(&slot->second.value) : nullptr;
  }

  void merge(const Results& other) {
    for (const auto& [type, slot] : other.slots_) {
      const auto [own, is_new] = slots_.try_emplace(type, slot);
      if (!is_new) slot.merge(own->second.value, slot.value);
    }
  }

 private:
  struct Slot {
    std::any value;
    void (*merge)(std::any&, const std::any&);
  };

  std::map<std::type_index, Slot> slots_;
};

}  // namespace igt
