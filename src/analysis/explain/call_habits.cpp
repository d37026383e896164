#include <set>

#include "analysis/explain/finding.h"

namespace igt {
namespace {

constexpr int64_t kFewestRounds = 3, kFewestWaits = 8, kFewestSwitches = 100;
constexpr int64_t kScalarBytes = 64;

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

int64_t launches_in(const Slice& slice) {
  return std::count_if(slice.steps.begin(), slice.steps.end(),
                       [](const Step& step) { return step.category == Category::kLaunch; });
}

Finding without(const Slice& slice, const std::vector<Index>& steps, int64_t rounds,
                bool is_plain) {
  Evidence evidence(slice);
  Timing changed = slice.timing;
  for (const Index i : steps) {
    evidence.add(slice.steps[i], slice.steps[i].duration_ns);
    remove_step(changed.steps[i]);
    if (slice.steps[i].op != kNoIndex) remove_op(changed.ops[slice.steps[i].op]);
  }
  evidence.finding.rounds = rounds;
  evidence.finding.is_plain = is_plain;
  return evidence.conclude(changed);
}

// The largest result that the host takes in it: 0 for none, and huge where the size is not known.
int64_t largest_read(const Slice& slice, const Interlude& interlude) {
  int64_t bytes = 0;
  for (const Index i : interlude.steps) {
    const Step& step = slice.steps[i];
    const Op* op = slice.op_of(step);
    if (step.category != Category::kCopy || (op != nullptr && !op->hands_data_to_host())) continue;
    bytes = std::max(bytes, op != nullptr && op->size > 0 ? op->size : INT64_MAX);
  }
  return bytes;
}

}  // namespace

// A pool that grows while a program warms up frees nothing, and is no such habit.
Finding find_alloc_in_loop(const Slice& slice) {
  std::vector<Index> steps;
  int64_t allocating = 0, freeing = 0;
  for_each_interlude(slice, [&](const Interlude& interlude) {
    bool allocates = false, frees = false;
    for (const Index i : interlude.steps) {
      const Step& step = slice.steps[i];
      if (step.category != Category::kAllocate || step.habits.is_async) continue;
      (step.habits.frees ? frees : allocates) = true;
      steps.push_back(i);
    }
    allocating += allocates ? 1 : 0;
    freeing += frees ? 1 : 0;
  });
  const int64_t rounds = std::min(allocating, freeing);
  return rounds >= kFewestRounds
             ? without(slice, steps, rounds, 1000 * rounds >= launches_in(slice))
             : Finding();
}

// Building a kernel before its first launch is no such habit.
Finding find_compile_in_loop(const Slice& slice) {
  std::unordered_map<uint32_t, Index> first_launches;
  for (const Op& op : slice.ops) {
    if (op.is_kernel()) first_launches.emplace(op.name, op.step);
  }
  std::vector<Index> steps;
  int64_t rounds = 0;
  for_each_interlude(slice, [&](const Interlude& interlude) {
    const Op* next = slice.op_of(slice.steps[interlude.next_launch]);
    if (next == nullptr || first_launches[next->name] == interlude.next_launch) return;
    const size_t before = steps.size();
    std::copy_if(interlude.steps.begin(), interlude.steps.end(), std::back_inserter(steps),
                 [&](Index i) { return slice.steps[i].category == Category::kBuild; });
    rounds += steps.size() > before ? 1 : 0;
  });
  const bool is_plain = rounds > static_cast<int64_t>(first_launches.size()) / 2;
  return rounds >= kFewestRounds ? without(slice, steps, rounds, is_plain) : Finding();
}

Finding find_set_device_in_loop(const Slice& slice) {
  std::set<std::pair<uint32_t, uint32_t>> used;  // process and device
  for (const Op& op : slice.ops) used.emplace(op.process, op.device);
  std::unordered_map<uint32_t, int> devices;
  for (const auto& [process, device] : used) ++devices[process];
  std::vector<Index> steps;
  int64_t rounds = 0;
  for_each_interlude(slice, [&](const Interlude& interlude) {
    const size_t before = steps.size();
    std::copy_if(interlude.steps.begin(), interlude.steps.end(), std::back_inserter(steps),
                 [&](Index i) {
                   return slice.steps[i].category == Category::kSwitchDevice &&
                          devices[slice.steps[i].process] == 1;
                 });
    rounds += steps.size() > before ? 1 : 0;
  });
  return rounds >= kFewestSwitches ? without(slice, steps, rounds, 2 * rounds >= launches_in(slice))
                                   : Finding();
}

// With managed memory the host reads results by no call, so any wait may be needed.
Finding find_needless_sync(const Slice& slice) {
  if (!slice.migrations.empty()) return {};
  std::vector<Index> steps;
  int64_t rounds = 0;
  for_each_interlude(slice, [&](const Interlude& interlude) {
    if (largest_read(slice, interlude) > 0) return;
    const size_t before = steps.size();
    bool follows_copy = false;  // the wait then lets the host use its buffer again
    for (const Index i : interlude.steps) {
      const Step& step = slice.steps[i];
      if (step.category == Category::kWait && !follows_copy) steps.push_back(i);
      if (step.category == Category::kCopy) follows_copy = true;
    }
    rounds += steps.size() > before ? 1 : 0;
  });
  const bool is_habit = rounds >= kFewestWaits && 3 * rounds > 2 * launches_in(slice);
  return is_habit ? without(slice, steps, rounds, true) : Finding();
}

Finding find_read_backs(const Slice& slice) {
  std::vector<Index> steps;
  int64_t rounds = 0;
  for_each_interlude(slice, [&](const Interlude& interlude) {
    const int64_t bytes = largest_read(slice, interlude);
    if (bytes == 0 || bytes > kScalarBytes) return;
    bool holds_host = false, follows_upload = false;
    for (const Index i : interlude.steps) {
      const Step& step = slice.steps[i];
      const Op* op = slice.op_of(step);
      if (op != nullptr) follows_upload = !op->hands_data_to_host();
      if (follows_upload || (op == nullptr && step.category != Category::kWait)) continue;
      holds_host |= slice.timing.steps[i].waits_for != kNoIndex;
      steps.push_back(i);
    }
    rounds += holds_host ? 1 : 0;
  });
  return rounds >= kFewestWaits ? without(slice, steps, rounds, false) : Finding();
}

}  // namespace igt
