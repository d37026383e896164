#include "tools/prof/debug/held_threads.h"

namespace igt::debug {

std::optional<int64_t> HeldThreads::number_of(const StoppedThread& thread) const {
  const auto found = numbers_.find({thread.pid, thread.call.thread});
  return found != numbers_.end() ? std::optional(found->second) : std::nullopt;
}

HeldThreads::Held& HeldThreads::add(StoppedThread thread, std::string reason,
                                    std::vector<Breakpoint> hits) {
  const int64_t number =
      numbers_.try_emplace({thread.pid, thread.call.thread}, numbers_.size() + 1).first->second;
  recorder_.catch_up();  // the stack came through the ring
  Stop stop{number,
            thread.pid,
            thread.call,
            frames_of(thread.pid, thread.call.stack),
            std::move(reason),
            std::move(hits)};
  return held_.emplace_back(Held{std::move(thread), std::move(stop)});
}

bool HeldThreads::drop_the_gone() {
  const bool had_current = current() != nullptr;
  held_.remove_if([](Held& each) { return each.thread.is_gone(); });
  return had_current && current() == nullptr;
}

HeldThreads::Held* HeldThreads::find(int64_t number) {
  for (Held& each : held_) {
    if (each.stop.thread_number == number) return &each;
  }
  return nullptr;
}

HeldThreads::Held* HeldThreads::next_to_show(const Breakpoints& breakpoints, bool any) {
  held_.remove_if([&](const Held& each) {
    const auto& hits = each.stop.hits;
    return !each.was_shown && !hits.empty() &&
           std::none_of(hits.begin(), hits.end(),
                        [&](const Breakpoint& hit) { return breakpoints.still_holds(hit); });
  });
  for (Held& each : held_) {
    if (!each.was_shown) return &each;
  }
  return any && !held_.empty() ? &held_.front() : nullptr;
}

void HeldThreads::release(const Held& held, Order order) {
  held.thread.order(order);
  if (held.stop.thread_number == current_) current_ = 0;
  held_.remove_if([&](const Held& each) { return &each == &held; });
}

void HeldThreads::release_shown() {
  held_.remove_if([](const Held& each) { return each.was_shown; });
  current_ = 0;
}

std::vector<const Stop*> HeldThreads::stops() const {
  std::vector<const Stop*> stops;
  for (const Held& each : held_) stops.push_back(&each.stop);
  return stops;
}

}  // namespace igt::debug
