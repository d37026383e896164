#include "tools/prof/debug/breakpoints.h"

#include "base/error.h"

namespace igt::debug {

// Disabled ones must fit too, so that enabling cannot fail.
const Breakpoint& Breakpoints::add(Trigger trigger, bool is_temporary) {
  size_t bytes = trigger.pattern.size() + 2;
  for (const auto& [number, each] : all_) bytes += each.trigger.pattern.size() + 2;
  if (bytes >= board_.triggers.size()) {
    throw Error("there is no room for another breakpoint", "Delete some, or use a glob.");
  }
  const int64_t number = ++last_number_;
  all_[number] = {number, std::move(trigger), is_temporary};
  post();
  return all_[number];
}

Breakpoint& Breakpoints::numbered(int64_t number) {
  const auto found = all_.find(number);
  if (found != all_.end()) return found->second;
  throw Error("there is no breakpoint " + std::to_string(number), "'info breakpoints' lists them.");
}

std::vector<int64_t> Breakpoints::checked(std::vector<int64_t> numbers) {
  for (const int64_t number : numbers) numbered(number);
  if (!numbers.empty()) return numbers;
  for (const auto& [number, each] : all_) numbers.push_back(number);
  return numbers;
}

void Breakpoints::remove(const std::vector<int64_t>& numbers) {
  for (const int64_t number : checked(numbers)) all_.erase(number);
  post();
}

void Breakpoints::enable(const std::vector<int64_t>& numbers, bool is_enabled) {
  for (const int64_t number : checked(numbers)) all_[number].is_enabled = is_enabled;
  post();
}

void Breakpoints::ignore(int64_t number, int64_t count) { numbered(number).to_ignore = count; }

std::vector<Breakpoint> Breakpoints::hit_by(const StoppedCall& call) {
  std::vector<Breakpoint> hit;
  for (auto& [number, each] : all_) {
    const Trigger& trigger = each.trigger;
    const bool matches =
        call.returned ? call.failed && trigger.after_failure(call.function)
                      : trigger.before_call(call.function) || trigger.before_kernel(call.kernel);
    if (!each.is_enabled || !matches) continue;
    ++each.hits;
    if (each.to_ignore == 0) hit.push_back(each);
    if (each.to_ignore > 0) --each.to_ignore;
  }
  for (const Breakpoint& each : hit) {
    if (each.is_temporary) remove({each.number});
  }
  return hit;
}

bool Breakpoints::still_holds(const Breakpoint& hit) const {
  const auto found = all_.find(hit.number);
  return hit.is_temporary || (found != all_.end() && found->second.is_enabled);
}

std::vector<Breakpoint> Breakpoints::list() const {
  std::vector<Breakpoint> list;
  for (const auto& [number, each] : all_) list.push_back(each);
  return list;
}

void Breakpoints::post() {
  std::vector<Trigger> triggers;
  for (const auto& [number, each] : all_) {
    if (each.is_enabled) triggers.push_back(each.trigger);
  }
  board_.post(triggers);
}

}  // namespace igt::debug
