#pragma once

#include <atomic>
#include <memory>

namespace igt {

// Something of which each process has one, made at first use. The child of a fork abandons its
// parent's, as it does its Stream. Null where no igt is listening.
template <class Part, class Whole>
Part* of_this_process(Whole* whole) {
  struct Made {
    explicit Made(Whole& owner) : of(&owner), part(owner) {}
    const Whole* of;
    Part part;
  };
  static std::atomic<Made*> current = nullptr;
  if (whole == nullptr) return nullptr;
  Made* made = current.load(std::memory_order_acquire);
  if (made != nullptr && made->of == whole) return &made->part;
  auto fresh = std::make_unique<Made>(*whole);
  return &(current.compare_exchange_strong(made, fresh.get()) ? fresh.release() : made)->part;
}

}  // namespace igt
