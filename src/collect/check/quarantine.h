#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>

namespace igt::mem {

// Freed things, kept from reuse so that a late access cannot land in something new. The oldest
// leave first. Any thread may use it.
template <class Thing>
class Quarantine {
 public:
  static constexpr size_t kCountLimit = 4096;

  explicit Quarantine(uint64_t byte_limit) : byte_limit_(byte_limit) {}

  bool could_hold(uint64_t bytes) const { return byte_limit_ > 0 && bytes <= byte_limit_; }

  void add(Thing thing, uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    held_.emplace_back(std::move(thing), bytes);
    bytes_ += bytes;
  }

  // The oldest, while there are too many, or with `all` while there are any.
  std::optional<Thing> take(bool all) {
    const std::lock_guard lock(mutex_);
    if (held_.empty() || (!all && !has_too_many())) return std::nullopt;
    auto [thing, bytes] = std::move(held_.front());
    held_.pop_front();
    bytes_ -= bytes;
    return std::move(thing);
  }

  bool is_over() {
    const std::lock_guard lock(mutex_);
    return has_too_many();
  }

 private:
  bool has_too_many() const { return bytes_ > byte_limit_ || held_.size() > kCountLimit; }

  const uint64_t byte_limit_;
  std::mutex mutex_;
  std::deque<std::pair<Thing, uint64_t>> held_;
  uint64_t bytes_ = 0;
};

}  // namespace igt::mem
