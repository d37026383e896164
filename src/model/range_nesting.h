#pragma once

#include <deque>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include "model/recording.h"

namespace igt {

// The ranges that are open in one process, and the scope that they give each thread.
//
// A pushed range holds what its own thread launches. A started range, which any thread may end,
// holds what every thread launches. A follower is a thread that works while the leader waits for
// it, as PyTorch's autograd threads do, so it is also inside the leader's ranges.
class RangeNesting {
 public:
  // Started ranges past this many are in no scope but their own.
  static constexpr size_t kStartedInScope = 64;

  struct Open {
    Range row;
    // These three are the caller's.
    uint64_t key = 0;
    bool collecting = true;
    uint64_t calls_before = 0;
    ScopeId scope_before{};  // the thread's, without this range
  };

  explicit RangeNesting(Recording& recording) : recording_(recording) {}

  // Both give the row its scope, and return that. Ids must rise in the order of opening.
  ScopeId push(Open range);
  ScopeId start(Open range);

  // Takes out the innermost of that thread's ranges that matches, if any does.
  template <class Matches>
  std::optional<Open> pop(uint32_t thread, Matches matches) {
    const auto own = threads_.find(thread);
    if (own == threads_.end()) return std::nullopt;
    const auto& stack = own->second.stack;
    const auto found = std::find_if(stack.rbegin(), stack.rend(), matches);
    if (found == stack.rend()) return std::nullopt;
    return remove(own, static_cast<size_t>(stack.rend() - found) - 1);
  }
  Open pop_outermost(uint32_t thread) { return remove(threads_.find(thread), 0); }
  std::optional<Open> end(uint64_t id);

  size_t depth(uint32_t thread) const;
  const std::map<uint64_t, Open>& started() const { return started_; }  // by id, so oldest first

  void set_follower(uint32_t thread, bool follows);
  bool is_follower(uint32_t thread) const {
    return !followers_.empty() && followers_.count(thread) != 0;
  }
  std::optional<uint32_t> leader;

  ScopeId scope_of(uint32_t id);

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [id, thread] : threads_)
      std::for_each(thread.stack.begin(), thread.stack.end(), visit);
    for (const auto& [id, range] : started_) visit(range);
  }
  void clear();

 private:
  struct Thread {
    std::deque<Open> stack;
    ScopeId scope{}, inherited{};
    uint64_t version = 0;  // the scope holds while this equals version_
  };
  using Threads = std::unordered_map<uint32_t, Thread>;

  void place(Open& range);
  Open remove(Threads::iterator own, size_t index);
  void rebuild(Thread& thread, bool with_started);

  Recording& recording_;
  Threads threads_;
  Thread passing_;  // stands in for threads with no ranges, once there are many
  std::map<uint64_t, Open> started_;
  std::unordered_set<uint32_t> followers_;
  uint64_t version_ = 1;
  size_t open_count_ = 0;
};

}  // namespace igt
