// What the rules about calls share.
#pragma once

#include "analysis/rules/rule.h"

namespace igt {

// A pattern must come this often to count as a loop.
constexpr int64_t kFewestRounds = 3;

// The calls of one process between two of its launches.
struct Interlude {
  std::vector<Index> steps;
  Index next_launch;
};

template <class Visit>
void for_each_interlude(const Slice& slice, Visit visit) {
  std::unordered_map<uint32_t, Interlude> open;  // by process, from its first launch on
  for (Index i = 0; i < static_cast<Index>(slice.steps.size()); ++i) {
    const Step& step = slice.steps[i];
    const auto interlude = open.find(step.process);
    if (step.category != Category::kLaunch) {
      if (interlude != open.end()) interlude->second.steps.push_back(i);
    } else if (interlude == open.end()) {
      open[step.process] = {};
    } else {
      interlude->second.next_launch = i;
      visit(interlude->second);
      interlude->second.steps.clear();
    }
  }
}

// The host's own time before a call, from which on it is more than the loop around the calls.
constexpr int64_t kLongThinkNs = 1'000'000;

// `visit(step, think_ns)` for each such time, up to the interlude's next launch.
template <class Visit>
void for_each_pause(const Slice& slice, const Interlude& interlude, Visit visit) {
  const auto look = [&](Index i) {
    if (slice.timing.steps[i].think_ns >= kLongThinkNs) visit(i, slice.timing.steps[i].think_ns);
  };
  std::for_each(interlude.steps.begin(), interlude.steps.end(), look);
  look(interlude.next_launch);
}

// The host's time before that interlude's builds, in which a compiler ran if it is long.
int64_t time_before_builds(const Slice& slice, const Interlude& interlude);

int64_t launches_in(const Slice& slice);

// What leaving out those calls, and the work that they launched, would save.
Finding without(const Slice& slice, const std::vector<Index>& steps, int64_t rounds, bool is_plain);

}  // namespace igt
