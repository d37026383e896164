#include "collect/runtime/gate.h"

#include <algorithm>

#include "base/clock.h"

namespace igt {
namespace {

constexpr size_t kSpansKept = 4096;

}  // namespace

bool Gate::is_open_between(int64_t from_ns, int64_t to_ns) const {
  if (to_ns < start_ns_ || is_over(from_ns)) return false;
  if (!has_spans_) return true;
  const std::lock_guard lock(mutex_);
  const auto span = std::partition_point(marked_spans_.begin(), marked_spans_.end(),
                                         [&](const auto& each) { return each.second < from_ns; });
  return span != marked_spans_.end() && span->first <= to_ns;
}

template <class Change>
void Gate::update(Change change) {
  const std::lock_guard lock(mutex_);
  change();
  const bool marked = !held_ && (!only_marked_ || open_ranges_ > 0 || profiler_started_);
  if (marked == marked_) return;
  if (!has_spans_.exchange(true)) marked_spans_.emplace_back(0, INT64_MAX);
  if (marked) {
    marked_spans_.emplace_back(now_ns(), INT64_MAX);
    if (marked_spans_.size() > kSpansKept) marked_spans_.pop_front();
  } else {
    marked_spans_.back().second = now_ns();
  }
  marked_ = marked;
}

void Gate::enter_range() {
  if (only_marked_) update([&] { ++open_ranges_; });
}

void Gate::leave_range() {
  if (only_marked_) update([&] { --open_ranges_; });
}

void Gate::set_profiler_started(bool started) {
  update([&] { profiler_started_ = started; });
}

void Gate::hold(bool held) {
  update([&] { held_ = held; });
}

}  // namespace igt
