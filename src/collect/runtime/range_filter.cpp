#include "collect/runtime/range_filter.h"

#include "format/range_names.h"

namespace igt {

bool RangeFilter::matches(std::string_view domain, std::string_view name) const {
  return names_range(pattern_, std::string(domain), std::string(name));
}

void RangeFilter::follow(const RangeMessage& event, std::string_view domain,
                         std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (event.action == RangeAction::kStart && matches(domain, name)) {
    open_ += started_.insert(event.id).second ? 1 : 0;
  } else if (event.action == RangeAction::kEnd) {
    open_ -= static_cast<int64_t>(started_.erase(event.id));
  } else if (event.action == RangeAction::kPush) {
    Stack& stack = stacks_[{event.thread, event.id, std::string(domain)}];
    if (matches(domain, name)) {
      stack.matches.push_back(stack.depth);
      ++open_;
    }
    ++stack.depth;
  } else if (event.action == RangeAction::kPop) {
    const auto found = stacks_.find({event.thread, event.id, std::string(domain)});
    if (found == stacks_.end()) return;
    Stack& stack = found->second;
    --stack.depth;
    if (!stack.matches.empty() && stack.matches.back() == stack.depth) {
      stack.matches.pop_back();
      --open_;
    }
    if (stack.depth == 0) stacks_.erase(found);
  }
}

}  // namespace igt
