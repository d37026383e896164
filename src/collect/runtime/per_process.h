#pragma once

#include <atomic>
#include <memory>

namespace igt {

template <class Part>
struct OwnedPart {
  template <class Whole>
  explicit OwnedPart(Whole* whole) : owner(whole), part(*whole) {}

  static inline std::atomic<OwnedPart*> current = nullptr;
  const void* owner;
  Part part;
};

// Something of which each process has one, made at first use. The child of a fork abandons its
// parent's, as it does its Stream. Null where no igt is listening.
template <class Part, class Whole>
Part* of_this_process(Whole* whole) {
  if (whole == nullptr) return nullptr;
  auto& current = OwnedPart<Part>::current;
  OwnedPart<Part>* made = current.load(std::memory_order_acquire);
  if (made != nullptr && made->owner == whole) return &made->part;
  auto fresh = std::make_unique<OwnedPart<Part>>(whole);
  return &(current.compare_exchange_strong(made, fresh.get()) ? fresh.release() : made)->part;
}

}  // namespace igt
